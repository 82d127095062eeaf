import { BUSY, BusyError } from '../../workers/busy.ts';
import { UsageError } from '../usage.ts';
import { env, log, path, status } from '../worker/reports.ts';
import { create, init, remove } from '../worker/set-up.ts';
import { brief, PATIENCE_SECONDS, start, stop, sync } from '../worker/turns.ts';

export const HELP = `Usage: envhop worker init [--workers-only]         Add the rules and the guard to the project's files
       envhop worker new PROFILE EPIC SLUG         Give a profile a worktree, on a new branch for the epic
       envhop worker start PROFILE [--fresh]       Send the opening message; --fresh replaces the session
       envhop worker brief PROFILE FILE            Send a brief or a question, and wait for the answer
       envhop worker status [PROFILE] [--json]     Show one worker, or a table of all
       envhop worker log PROFILE [--follow]        Print its turns; --follow lasts until this one ends
       envhop worker path|env PROFILE              Print its worktree, or the line that exports its profile
       envhop worker stop PROFILE                  End its turn, and keep its session and files
       envhop worker sync PROFILE                  Carry its branch from a target to origin again
       envhop worker rm PROFILE [--force]          Remove it, unless that would lose work

Runs coding agents as guarded workers: one worktree per profile, and one turn at a time.
Answers go to stdout, and progress to stderr. \`envhop land\` merges a finished epic.

For new:
  --runner NAME       codex, claude or codex-cloud; default claude, or what CR_AGENT names
  --target ID         Keep the worktree, and run its commands, in this target
  --target-cwd DIR    The worktree's folder there; default ~/<repo>-workers/PROFILE
  --env ID            The environment of a codex-cloud worker
  --continue          Take up the epic's branch, which exists already

For start and brief:
  --patience SECONDS  How long the model may be unreachable (${PATIENCE_SECONDS})

Variables: CR_AGENT, CR_AGENT_ARGS, CR_WORKTREES, CR_OPENING.
Exit codes: the agent's; 75 if the worker is in a turn; 2 for wrong usage; 1 otherwise.

  envhop worker new api app-12 login --runner codex --target ssh:box+docker:dev
  envhop worker start api
  envhop worker brief api app-12.md`;

const VERBS = new Map(
  Object.entries({ init, new: create, start, brief, status, log, path, env, stop, sync, rm: remove }),
);

export async function run([verb = '', ...args]: string[]): Promise<number> {
  const act = VERBS.get(verb);
  if (!act)
    throw new UsageError(`Follow it with one of ${[...VERBS.keys()].join(', ')}. See \`envhop worker --help\`.`);
  if (args.includes('--help') || args.includes('-h')) {
    console.log(HELP);
    return 0;
  }
  // A reader of the progress may leave, and the turn goes on.
  process.stderr.on('error', () => {});
  return act(args).catch((error) => {
    if (!(error instanceof BusyError)) throw error;
    console.error(`envhop: ${error.message}`);
    return BUSY;
  });
}
