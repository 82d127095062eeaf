import { fstatSync, readdirSync, type Stats, statSync } from 'node:fs';
import { plainLine } from '../base/text.ts';
import { traceDropped } from '../base/trace.ts';
import { HOP_KINDS } from '../hops/kinds.ts';
import { UsageError } from './usage.ts';

/** An unquoted `ssh:h>docker:c` reaches envhop as `ssh:h`, the wrong target, with stdout sent to the file `docker:c`. */
export function refuseUnquotedTarget(): void {
  const stdout = fstatSync(1);
  if (!stdout.isFile()) return;
  const file = hopLikeFiles().find((name) => isSameFile(stdout, name));
  if (file === undefined) return;
  throw new UsageError(
    `Nothing ran: your shell took ">${plainLine(file)}" as a redirection and made a file of that name, which you can remove. ` +
      'Quote the target, or join its hops with "+".',
  );
}

function hopLikeFiles(): string[] {
  const kinds = ['*', ...HOP_KINDS.map(({ kind }) => kind)];
  try {
    return readdirSync('.').filter((name) => kinds.some((kind) => name.toLowerCase().startsWith(`${kind}:`)));
  } catch (error) {
    // A folder that cannot be listed is hardly one in which the shell just made a file.
    traceDropped('looking for a file that a redirection made', error);
    return [];
  }
}

function isSameFile(open: Stats, name: string): boolean {
  const named = statSync(name, { throwIfNoEntry: false });
  return named?.ino === open.ino && named.dev === open.dev;
}
