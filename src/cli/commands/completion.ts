import { Argument, Option } from 'commander';
import type { Command } from '../command.ts';
import { readLine, replacementFor } from '../completion/bash-line.ts';
import BASH from '../completion/envhop.bash' with { type: 'text' };
import FISH from '../completion/envhop.fish' with { type: 'text' };
import ZSH from '../completion/envhop.zsh' with { type: 'text' };
import { type Offers, offersFor } from '../completion/offers.ts';
import { UsageError } from '../usage.ts';

const SCRIPTS = new Map(Object.entries({ bash: BASH, zsh: ZSH, fish: FISH }));

/** The exit code that tells a script to offer files here too. */
const WANTS_FILES = 3;

export function declare(command: Command): void {
  command
    .description(
      'Prints a script that completes commands, flags, targets, paths in targets and job ids. ' +
        "After ssh:box+docker: it lists that host's containers.",
    )
    .addArgument(new Argument('[shell]').choices([...SCRIPTS.keys()]))
    // The scripts call these. After `--` come the words so far, or bash's line and the part of it to replace.
    .addOption(new Option('--words').hideHelp())
    .addOption(new Option('--bash-line').hideHelp())
    .commandAfterDashes('optional')
    .usage([...SCRIPTS.keys()].join('|'))
    .examples(
      'eval "$(envhop completion bash)"      in ~/.bashrc',
      'eval "$(envhop completion zsh)"       in ~/.zshrc, after compinit',
      'envhop completion fish | source       in ~/.config/fish/config.fish',
    )
    .runs((shell: string | undefined, { words, bashLine, argv }: { words?: true; bashLine?: true; argv: string[] }) => {
      if (words) return printOffers(offersFor(command.program, argv));
      if (bashLine) return printOffers(offersForBash(command.program, argv));
      return printScript(shell ?? argv.join(' '));
    });
}

function printScript(shell: string): number {
  const script = SCRIPTS.get(shell);
  if (script === undefined) throw new UsageError('Name your shell: envhop completion bash, zsh or fish.');
  process.stdout.write(script);
  return 0;
}

async function offersForBash(program: Command, [line = '', replaced = '']: readonly string[]): Promise<Offers> {
  const { offers, files } = await offersFor(program, readLine(line).words.slice(1));
  return { offers: offers.map((offer) => replacementFor(offer, line, replaced)), files };
}

async function printOffers(finding: Promise<Offers>): Promise<number> {
  const { offers, files } = await finding;
  for (const offer of offers) console.log(offer);
  return files ? WANTS_FILES : 0;
}
