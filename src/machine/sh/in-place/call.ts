import type { Machine } from '../../machine.ts';
import type { Command } from '../../programs.ts';
import { cannot } from '../files/errors.ts';

/** Runs a quick command on a path, and returns its output. Its error has the code for the system's reason. */
export async function call(machine: Machine, verb: string, path: string, command: Command): Promise<string> {
  const { status, stdout, stderr } = await machine.run(command, { env: { LC_ALL: 'C' } });
  if (status !== 0) throw cannot(verb, path, stderr);
  return stdout.toString();
}

export const octal = (mode: number): string => (mode & 0o7777).toString(8);
