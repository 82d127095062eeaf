import { Argument, Option } from 'commander';
import type { Command } from '../command.ts';
import { offersFor } from '../completion/offers.ts';
import { SCRIPTS, WANTS_FILES } from '../completion/scripts.ts';
import { UsageError } from '../usage.ts';

export function declare(command: Command): void {
  command
    .description(
      "Prints a script that completes commands, flags and targets. After ssh:box+docker: it lists that host's containers.",
    )
    .addArgument(new Argument('[shell]').choices([...SCRIPTS.keys()]))
    // The scripts call this, with the words so far after `--`.
    .addOption(new Option('--words').hideHelp())
    .commandAfterDashes('optional')
    .usage([...SCRIPTS.keys()].join('|'))
    .examples(
      'eval "$(envhop completion bash)"      in ~/.bashrc',
      'eval "$(envhop completion zsh)"       in ~/.zshrc, after compinit',
      'envhop completion fish | source       in ~/.config/fish/config.fish',
    )
    .runs((shell: string | undefined, { words, argv }: { words?: true; argv: string[] }) =>
      words ? printOffers(command.program, argv) : printScript(shell ?? argv.join(' ')),
    );
}

function printScript(shell: string): number {
  const script = SCRIPTS.get(shell);
  if (script === undefined) throw new UsageError('Name your shell: envhop completion bash, zsh or fish.');
  console.log(script);
  return 0;
}

async function printOffers(program: Command, words: readonly string[]): Promise<number> {
  const { offers, files } = await offersFor(program, words);
  for (const offer of offers) console.log(offer);
  return files ? WANTS_FILES : 0;
}
