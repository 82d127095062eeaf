import type { Command } from '../command.ts';

export function declare(command: Command): void {
  command
    .argument('[command...]')
    .examples('envhop help jobs tail')
    .runs((names: string[]) => help(command.program, names));
}

async function help(program: Command, names: readonly string[]): Promise<number> {
  let command = program;
  for (const name of names) {
    if (command.subcommands.length === 0) break;
    command = await (command.subcommandNamed(name) ?? command.error(`Unknown command '${name}'`)).load();
  }
  command.outputHelp();
  return 0;
}
