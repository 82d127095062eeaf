import { basename, dirname } from 'node:path';
import { EnvhopError } from '../../base/error.ts';
import { plainLine } from '../../base/text.ts';
import { readText } from '../../config/read-text.ts';
import { checkHandoff } from '../../workers/formats/handoff.ts';
import { readRules } from '../../workers/formats/rules.ts';
import { Git } from '../../workers/git.ts';
import { parseFlags, UsageError } from '../usage.ts';

export const HELP = `Usage: envhop handoff validate FILE...

Checks workers' handoff files, and prints each problem as FILE: $.path: message.
The exit code is 0 if there is none, else 1. The branch prefix comes from control-room.json.

  envhop handoff validate handoff/*.json`;

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseFlags('handoff', args, { help: { type: 'boolean', short: 'h' } });
  const [verb, ...files] = positionals;
  if (values.help) console.log(HELP);
  else if (verb !== 'validate' || files.length === 0)
    throw new UsageError('Write it as: envhop handoff validate FILE...');
  let code = 0;
  for (const file of files) {
    for (const problem of await problemsOf(file)) {
      console.log(`${plainLine(file, 4096)}: ${problem}`);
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
    const { branchPrefix } = readRules((await rootOf(dirname(file))) ?? (await rootOf('.')) ?? '.');
    return checkHandoff(text, { fileName: basename(file), branchPrefix }).problems;
  } catch (error) {
    if (!(error instanceof EnvhopError)) throw error;
    return [`$: ${plainLine(error.message)}`];
  }
}
