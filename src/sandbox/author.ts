import { LOCAL } from '../hops/target.ts';
import type { Machine } from '../machine/machine.ts';
import type { Machines } from '../machine/machines.ts';
import { hasGitSettings, writeGitSettings } from '../machine/sandboxes.ts';
import { INSIDE } from './container.ts';

/**
 * Gives a sandbox that has no git settings the author that git would use in its workspace on the host, or else here.
 * Nothing else of the person's settings goes in, since they can hold credentials.
 */
export async function provideAuthor(machines: Machines, host: Machine, inside: Machine, workspace: string | undefined) {
  if (await hasGitSettings(inside, INSIDE.home)) return;
  const author = (workspace && (await authorOn(host, workspace))) || (await authorOn(machines.to(LOCAL)));
  if (!author) return;
  const user = `[user]\n\tname = ${gitValue(author.name)}\n\temail = ${gitValue(author.email)}\n`;
  // Docker Desktop shows a mounted folder as root's, and git refuses the repository of another user.
  await writeGitSettings(inside, INSIDE.home, `${user}[safe]\n\tdirectory = ${INSIDE.workspace}\n`);
}

async function authorOn(machine: Machine, cwd?: string): Promise<{ name: string; email: string } | undefined> {
  // Without that setting, git would make one up from the account and the host's name.
  const { stdout } = await machine.run(['git', '-c', 'user.useConfigOnly=true', 'var', 'GIT_AUTHOR_IDENT'], { cwd });
  const [, name, email] = /^(\P{Cc}{1,500}) <(\P{Cc}{1,500})> \d+ /u.exec(stdout.toString()) ?? [];
  return name && email ? { name, email } : undefined;
}

const gitValue = (text: string): string => `"${text.replace(/["\\]/g, '\\$&')}"`;
