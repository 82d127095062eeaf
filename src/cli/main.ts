#!/usr/bin/env node
import { version } from '../../package.json';
import { EnvhopError } from '../base/error.ts';
import { plainLine } from '../base/text.ts';
import { COMMAND_NAMES, overview } from './overview.ts';
import { UsageError } from './usage.ts';

interface CommandModule {
  readonly HELP: string;
  run(args: string[]): Promise<number>;
}

async function main([name = '--help', ...args]: string[]): Promise<number> {
  if (name === '--version' || name === '-V') return print(version);
  if (name === 'help' && args[0]) return main([args[0], '--help']);
  if (name === 'help' || name === '--help' || name === '-h') return print(overview());
  if (!COMMAND_NAMES.includes(name))
    throw new UsageError(`There is no command "${plainLine(name, 40)}". See \`envhop --help\`.`);
  // Each command loads only when it is used, which keeps a start close to that of bare Node.
  const command: CommandModule = await import(`./commands/${name}.ts`);
  return args[0] === '--help' || args[0] === '-h' ? print(command.HELP) : command.run(args);
}

function print(text: string): number {
  console.log(text);
  return 0;
}

function report(error: unknown): number {
  if (!(error instanceof EnvhopError)) throw error;
  console.error(`envhop: ${error.message}`);
  return error instanceof UsageError ? 2 : 1;
}

// A reader that has had enough, such as `head`, is no fault.
process.stdout.on('error', () => {});
const code = await main(process.argv.slice(2)).catch(report);
await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
process.exit(code);
