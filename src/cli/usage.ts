import { type ParseArgsConfig, parseArgs } from 'node:util';
import { EnvhopError, messageOf } from '../config/error.ts';
import { plainLine } from '../config/text.ts';

export const USAGE = `envhop moves a coding agent's tools to an SSH host, a container, or a container on a host.

Usage: envhop COMMAND [ARGS...]

  codex    Run Codex, able to switch each thread to a target
  exec     Run one command in a target
  allow    Let agents enter the targets that match a pattern

A target is local, or hops joined by + or a quoted >:
  ssh:box    ssh:dev@box:2222    docker:app    ssh:box+docker:app

See \`envhop COMMAND --help\` for more.`;

export class UsageError extends EnvhopError {
  override readonly name = 'UsageError';
}

export function parseFlags<const Options extends NonNullable<ParseArgsConfig['options']>>(
  command: string,
  args: string[],
  options: Options,
) {
  try {
    return parseArgs({ args, options, allowPositionals: true });
  } catch (error) {
    const problem = plainLine(messageOf(error).split('. ')[0] ?? '');
    throw new UsageError(`${problem}. See \`envhop ${command} --help\`.`);
  }
}
