import { offersFor } from '../completion/offers.ts';
import { SCRIPTS, WANTS_FILES } from '../completion/scripts.ts';
import { parseFlags, UsageError } from '../usage.ts';

export const HELP = `Usage: envhop completion bash|zsh|fish

Prints a script that completes commands, flags and targets. After ssh:box+docker: it lists that host's containers.

  eval "$(envhop completion bash)"      in ~/.bashrc
  eval "$(envhop completion zsh)"       in ~/.zshrc, after compinit
  envhop completion fish | source       in ~/.config/fish/config.fish`;

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseFlags('completion', args, { words: { type: 'boolean' } });
  if (values.words) {
    const { offers, files } = await offersFor(positionals);
    for (const offer of offers) console.log(offer);
    return files ? WANTS_FILES : 0;
  }
  const script = positionals.length === 1 ? SCRIPTS.get(positionals[0] ?? '') : undefined;
  if (script === undefined) throw new UsageError('Name your shell: envhop completion bash, zsh or fish.');
  console.log(script);
  return 0;
}
