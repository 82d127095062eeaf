import * as z from 'zod';
import { EnvhopError } from '../../../base/error.ts';
import { plainLine } from '../../../base/text.ts';
import type { AppServer } from '../app-server.ts';
import { APP_SERVER } from '../methods.ts';
import { type CodexArguments, hasFlag } from './arguments.ts';

export const pageSchema = z.object({
  data: z.array(z.object({ id: z.string(), name: z.string().nullish() })),
  nextCursor: z.string().nullish(),
});

/** The command and positionals for `exec --remote`, which resumes only by id and cannot fork. */
export async function batchCommand(server: AppServer, args: CodexArguments, cwd: string) {
  const { command, positionals } = args;
  if (command.length === 1) return { command, positionals };
  const [wanted, ...prompt] = hasFlag(args, '--last') ? [undefined, ...positionals.slice(-1)] : positionals;
  if (wanted === undefined && !hasFlag(args, '--last')) {
    throw new EnvhopError(
      'invalid-input',
      `exec ${command[1]} needs a session's id or name${command[1] === 'resume' ? ', or --last' : ''}.`,
    );
  }
  const id = z.guid().safeParse(wanted).data ?? (await findThread(server, wanted, hasFlag(args, '--all') ? null : cwd));
  if (id === undefined && wanted !== undefined) {
    throw new EnvhopError(
      'not-found',
      `No session here is named "${plainLine(wanted)}". Pass its id, or --all to look in every folder.`,
    );
  }
  // Like Codex, --last starts afresh where there is nothing to resume.
  const words = prompt.filter((word) => word !== undefined);
  return id ? { command: ['exec', 'resume'], positionals: [id, ...words] } : { command: ['exec'], positionals: words };
}

async function findThread(server: AppServer, name: string | undefined, cwd: string | null) {
  const query = { sortKey: 'updated_at', sourceKinds: ['cli', 'vscode', 'exec', 'appServer'], cwd, searchTerm: name };
  let cursor: string | null | undefined;
  do {
    const page = pageSchema.parse(await server.rpc.request(APP_SERVER.threadList, { ...query, cursor }));
    const found = page.data.find((thread) => name === undefined || thread.name === name);
    if (found) return found.id;
    cursor = page.nextCursor;
  } while (cursor);
  return undefined;
}
