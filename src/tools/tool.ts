import type * as z from 'zod';
import { EnvhopError } from '../base/error.ts';
import { plainLine } from '../base/text.ts';
import { HOP_KINDS } from '../hops/kinds.ts';
import { shortNames } from '../hops/names.ts';
import { LOCAL } from '../hops/target.ts';
import type { Machine } from '../machine/machine.ts';
import type { AuditEvent } from '../policy/audit.ts';

/** Leaves room for a label and notes within the 40,000 characters of a result. */
export const MAX_TEXT = 36_000;

/** The largest file that a tool changes. It is held in memory whole. */
export const MAX_FILE_BYTES = 32e6;

/** Where a call runs. */
export interface Workplace {
  readonly machine: Machine;
  readonly cwd: string;
  readonly home: string;
  /** Returns a test for the files that the agent's rules keep it from reading, if it has such rules. */
  unreadableFiles?(): ((path: string) => unknown) | undefined;
}

export interface Context extends Workplace {
  readonly signal: AbortSignal;
}

export interface Picture {
  readonly text: string;
  readonly image: { readonly data: string; readonly mimeType: string };
}

/** A tool that works on files. Grants, the target's label and the audit log are applied around it. */
export interface FileTool<Input = never> {
  readonly name: string;
  readonly description: string;
  /** A read is safe to repeat. */
  readonly effect: Extract<AuditEvent['action'], 'read' | 'edit'>;
  readonly input: z.ZodObject & z.ZodType<Input>;
  /** The paths that a call is about, for the audit log. */
  about(input: Input): string;
  /** The environment that the input itself names. */
  environment?(input: Input): string | undefined;
  run(input: Input, context: Context): Promise<string | Picture>;
}

export const defineTool = <Input>(tool: FileTool<Input>): FileTool<Input> => tool;

/** `..` is left for the target to follow, since it may come after a symbolic link. */
export function pathIn({ cwd, home }: Workplace, path: string): string {
  if (home && /^~(\/|$)/.test(path)) return home + path.slice(1);
  if (path.startsWith('/')) return path;
  if (!startsWithTarget(path)) return `${cwd.replace(/\/$/, '')}/${path}`;
  const shown = plainLine(path, 120);
  throw new EnvhopError(
    'invalid-input',
    `Nothing ran: "${shown}" looks like TARGET:PATH. Give the target as environment_id, and the path alone. ` +
      `For a file of that name here, write ./${shown}.`,
  );
}

/** As `copy` takes it, or as scp does. Read as a relative path, it would make a folder such as `ssh:box:`. */
function startsWithTarget(path: string): boolean {
  if (/^[^/]+:~?\//.test(path)) return true;
  const word = /^([\w-]+)(?::|[>+][^/]*:)/.exec(path)?.[1]?.toLowerCase();
  if (word === undefined) return false;
  return word === LOCAL.id || HOP_KINDS.some(({ kind }) => kind === word) || shortNames().has(word);
}
