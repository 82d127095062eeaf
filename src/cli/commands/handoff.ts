import { basename, dirname } from 'node:path';
import { EnvhopError } from '../../base/error.ts';
import { plainLine } from '../../base/text.ts';
import { visibleLine } from '../../base/visible.ts';
import { readText } from '../../config/read-text.ts';
import { checkHandoff } from '../../workers/formats/handoff.ts';
import { readRules } from '../../workers/formats/rules.ts';
import { Git } from '../../workers/git.ts';
import { readWorkerSettings } from '../../workers/guard/worker-settings.ts';
import type { Command } from '../command.ts';

export function declare(command: Command): void {
  const example = 'envhop handoff validate handoff/*.json';
  command
    .examples(example)
    .subcommand('validate', "Check workers' handoff files")
    .description(
      "Checks workers' handoff files, and prints each problem as FILE: $.path: message. " +
        'The exit code is 0 if there is none, else 1. The branch prefix comes from control-room.json.',
    )
    .argument('<file...>')
    .examples(example)
    .runs(validate);
}

async function validate(files: string[]): Promise<number> {
  let code = 0;
  for (const file of files) {
    for (const problem of await problemsOf(file)) {
      console.log(visibleLine(`${file}: ${problem}`));
      code = 1;
    }
  }
  return code;
}

async function problemsOf(file: string): Promise<string[]> {
  try {
    const text = readText(file);
    if (text === undefined) return ['$: there is no such file'];
    const rootOf = (folder: string) => new Git(folder).ask('rev-parse', '--show-toplevel');
    // A worktree may lack the coordinator's control-room.json.
    const { branchPrefix } =
      readWorkerSettings()?.rules ?? readRules((await rootOf(dirname(file))) ?? (await rootOf('.')) ?? '.');
    return checkHandoff(text, { fileName: basename(file), branchPrefix }).problems;
  } catch (error) {
    if (!(error instanceof EnvhopError)) throw error;
    return [`$: ${plainLine(error.message)}`];
  }
}
