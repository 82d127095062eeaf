import { dropError } from '../../base/trace.ts';
import { visibleLine } from '../../base/visible.ts';
import { BUSY, BusyError } from '../../workers/busy.ts';
import { PROFILE } from '../../workers/formats/names.ts';
import type { Command } from '../command.ts';
import { warn } from '../print.ts';
import { UsageError } from '../usage.ts';
import { declareAgentChoices } from '../worker/choices.ts';
import { takeDetachedTurn } from '../worker/detach.ts';
import { declareInit } from '../worker/init.ts';
import { log } from '../worker/log.ts';
import { diff, env, path } from '../worker/reports.ts';
import { create, declarePlaceFlags, remove, run } from '../worker/set-up.ts';
import { status, wait } from '../worker/status.ts';
import { brief, declareTurnFlags, say, start, stop, sync } from '../worker/turns.ts';
import { attach, shell } from '../worker/visits.ts';

const RUN = 'envhop worker run api "Add POST /login" --scope api/ --runner codex --detach';

export function declare(command: Command): void {
  const verb = (name: string, summary: string) =>
    command.subcommand(name, summary).argument('<profile>', '', parseProfile);
  command
    .description(
      'Runs coding agents as guarded workers: one worktree per profile, and one turn at a time. Answers go to stdout, ' +
        'and progress to stderr. `envhop land` merges a finished epic.\n\n' +
        'Variables: CR_AGENT, CR_AGENT_ARGS, CR_WORKTREES, CR_OPENING.\n' +
        "Exit codes: the agent's; 75 if the worker is in a turn; 2 for wrong usage; 1 otherwise.",
    )
    .examples(RUN, 'envhop worker wait api', 'envhop worker diff api', 'envhop land api')
    // A reader of the progress may go away, and the turn goes on.
    .hook('preAction', () => void process.stderr.on('error', dropError('writing to stderr')));

  const running = verb('run', 'Give a task to a worker, which is made if it is new')
    .argument('<task>', 'What to do, or - to read that from stdin')
    .usage('<profile> <task> --scope <path...> [options]')
    .requiredOption('--scope <path...>', 'The files, folders or patterns that it may change')
    .option('--epic <id>', "The epic's id, such as a ticket's; default PROFILE-1, PROFILE-2 and so on");
  declarePlaceFlags(declareTurnFlags(running))
    .examples(RUN, 'envhop worker run gpu "Speed up training" --scope train/ --target ssh:gpu1 --image pytorch/pytorch')
    .runs(unlessBusy(run));
  command
    .subcommand('wait', 'Wait for turns to end, and exit with 0 only for READY')
    .argument('[profile...]', 'By default, all whose epic has not landed', (text: string, earlier: string[] = []) => [
      ...earlier,
      parseProfile(text),
    ])
    .option('--any', 'Return as soon as one of them is not working')
    .runs(wait);
  declareAgentChoices(declareTurnFlags(verb('say', 'Send feedback that it acts on')))
    .argument('<text>', 'Or - to read it from stdin')
    .runs(unlessBusy(say));
  verb('diff', 'Show what it has changed').option('--stat', 'Only the files, and how many lines').runs(diff);
  command
    .subcommand('status', 'Show one worker, or a table of all')
    .argument('[profile]', '', parseProfile)
    .option('--watch', 'Keep it up to date, until Ctrl-C')
    .option('--json', 'Print an object for one worker, or an array of all')
    .runs(status);
  command
    .subcommand('log', 'Print its turns')
    .argument('[profile]', '', parseProfile)
    .option('--all', "Print every worker's, each line behind its profile")
    .option('-f, --follow', 'Go on until no turn is running')
    .runs(log);
  verb('shell', 'Open a shell in its worktree, or run a command there')
    .commandAfterDashes('optional')
    .runs(unlessBusy(shell));
  verb('attach', "Open its conversation in the agent's TUI").runs(unlessBusy(attach));
  verb('stop', 'End its turn, and keep its session and files').runs(unlessBusy(stop));
  verb('rm', 'Remove it, unless that would lose work').option('--force', 'Remove it even so').runs(unlessBusy(remove));

  const creating = verb('new', 'Give a profile a worktree, on a new branch for the epic')
    .argument('<epic>')
    .argument('<slug>')
    .option('--continue', "Take up the epic's branch, which exists already");
  declarePlaceFlags(creating)
    .examples('envhop worker new api app-12 login --runner codex --target ssh:box+docker:dev')
    .runs(unlessBusy(create));
  declareTurnFlags(verb('start', 'Send the opening message'))
    .option('--fresh', 'Replace the session')
    .runs(unlessBusy(start));
  declareAgentChoices(declareTurnFlags(verb('brief', 'Send a brief or a question, and wait for the answer')))
    .argument('<file>')
    .runs(unlessBusy(brief));
  verb('path', 'Print its worktree').runs(path);
  verb('env', 'Print the line that exports its profile').runs(env);
  verb('sync', 'Carry its branch from a target to origin again').runs(unlessBusy(sync));
  declareInit(command.subcommand('init', "Add the rules and the guard to the project's files"));

  const turn = command.createCommand('turn').copyInheritedSettings(command).argument('<profile>', '', parseProfile);
  command.addCommand(turn.runs(unlessBusy(takeDetachedTurn)), { hidden: true });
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
