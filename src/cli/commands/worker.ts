import { Option } from 'commander';
import { dropError } from '../../base/trace.ts';
import { visibleLine } from '../../base/visible.ts';
import { BUSY, BusyError } from '../../workers/busy.ts';
import { PROFILE } from '../../workers/formats/names.ts';
import { RUNNERS } from '../../workers/state/record.ts';
import { type Command, wholeNumber } from '../command.ts';
import { warn } from '../print.ts';
import { UsageError } from '../usage.ts';
import { env, log, path, status } from '../worker/reports.ts';
import { create, init, remove } from '../worker/set-up.ts';
import { brief, start, stop, sync } from '../worker/turns.ts';

const PATIENCE = ['--patience <seconds>', 'How long the model may be unreachable', wholeNumber(0), 30] as const;

export function declare(command: Command): void {
  const example = 'envhop worker new api app-12 login --runner codex --target ssh:box+docker:dev';
  const verb = (name: string, summary: string) =>
    command.subcommand(name, summary).argument('<profile>', '', parseProfile);
  command
    .description(
      'Runs coding agents as guarded workers: one worktree per profile, and one turn at a time. Answers go to stdout, ' +
        'and progress to stderr. `envhop land` merges a finished epic.\n\n' +
        'Variables: CR_AGENT, CR_AGENT_ARGS, CR_WORKTREES, CR_OPENING.\n' +
        "Exit codes: the agent's; 75 if the worker is in a turn; 2 for wrong usage; 1 otherwise.",
    )
    .examples(example, 'envhop worker start api', 'envhop worker brief api app-12.md')
    // A reader of the progress may go away, and the turn goes on.
    .hook('preAction', () => void process.stderr.on('error', dropError('writing to stderr')));
  command
    .subcommand('init', "Add the rules and the guard to the project's files")
    .option('--workers-only', 'Let the hook spare agents that are not workers')
    .runs(unlessBusy(init));
  verb('new', 'Give a profile a worktree, on a new branch for the epic')
    .argument('<epic>')
    .argument('<slug>')
    .addOption(new Option('--runner <name>', 'The agent; default claude, or what CR_AGENT names').choices(RUNNERS))
    .option('--target <target>', 'Keep the worktree, and run its commands, in this target')
    .option('--target-cwd <dir>', "The worktree's folder there; default ~/<repo>-workers/PROFILE")
    .option('--env <id>', 'The environment of a codex-cloud worker')
    .option('--continue', "Take up the epic's branch, which exists already")
    .examples(example)
    .runs(unlessBusy(create));
  verb('start', 'Send the opening message')
    .option('--fresh', 'Replace the session')
    .option(...PATIENCE)
    .runs(unlessBusy(start));
  verb('brief', 'Send a brief or a question, and wait for the answer')
    .argument('<file>')
    .option(...PATIENCE)
    .runs(unlessBusy(brief));
  command
    .subcommand('status', 'Show one worker, or a table of all')
    .argument('[profile]', '', parseProfile)
    .option('--json', 'Print an object for one worker, or an array of all')
    .runs(status);
  verb('log', 'Print its turns').option('-f, --follow', 'Go on until this turn ends').runs(log);
  verb('path', 'Print its worktree').runs(path);
  verb('env', 'Print the line that exports its profile').runs(env);
  verb('stop', 'End its turn, and keep its session and files').runs(unlessBusy(stop));
  verb('sync', 'Carry its branch from a target to origin again').runs(unlessBusy(sync));
  verb('rm', 'Remove it, unless that would lose work').option('--force', 'Remove it even so').runs(unlessBusy(remove));
}

function parseProfile(text: string): string {
  if (PROFILE.test(text)) return text;
  throw new UsageError(
    `"${visibleLine(text, 80)}" is not a profile: use lowercase letters, digits and "-", such as api.`,
  );
}

const unlessBusy =
  <Values extends unknown[]>(action: (...values: Values) => Promise<number>) =>
  (...values: Values) =>
    action(...values).catch((error: unknown) => {
      if (!(error instanceof BusyError)) throw error;
      warn(error.message);
      return BUSY;
    });
