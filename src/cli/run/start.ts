// All that comes before a run's command: the lease, the push, the environment.
import { posix } from 'node:path';
import { enter } from '../../actions/enter.ts';
import { commandEnvironment } from '../../actions/environment.ts';
import { includeFor } from '../../actions/sync.ts';
import { EnvhopError, hasCode, messageOf } from '../../base/error.ts';
import { quote } from '../../base/quote.ts';
import { dropError } from '../../base/trace.ts';
import { visibleLine } from '../../base/visible.ts';
import { parseTarget, type Target } from '../../hops/target.ts';
import { endLease } from '../../leases/end.ts';
import { creatorOf } from '../../leases/engines.ts';
import type { LeaseRequest } from '../../leases/plan.ts';
import type { Lease } from '../../leases/records.ts';
import { describeLimits } from '../../leases/wording.ts';
import type { CommandSpec, Job } from '../../machine/jobs.ts';
import type { Machine } from '../../machine/machine.ts';
import { readCopies } from '../../workspace/copies.ts';
import type { Project } from '../../workspace/project.ts';
import type { SyncReport } from '../../workspace/report.ts';
import { filesOf, problemsOf } from '../../workspace/summary.ts';
import { Workspace } from '../../workspace/workspace.ts';
import { createFromCommandLine } from '../leases/create.ts';
import { sayWaiting } from '../workspace/run-sync.ts';
import type { RunContext } from './context.ts';
import { passSignals } from './passed-signals.ts';
import { Run } from './run.ts';
import { RunLink } from './run-link.ts';

export interface RunRequest {
  readonly project: Project;
  /** The folder of the project that the command runs in. */
  readonly subfolder: string;
  readonly argv: readonly string[];
  readonly artifacts: readonly string[];
  readonly lease: LeaseRequest | undefined;
  readonly runsSetup: boolean;
  /** Absent for a run that is detached. */
  readonly streams: CommandSpec['streams'];
  /** With `--each`: this target's name for folders, and the ids of the copies that other targets have taken. */
  readonly apart?: { readonly name: string; readonly takenCopies: Set<string> };
  onPushed?(): void;
}

/** By about then this process only waits for the engine, and can list the project at no cost. */
const ENGINE_ASKED_MS = 100;

/** Returns once the command has started. If it throws, nothing ran, and no lease is left. */
export async function startRun(context: RunContext, host: Target, request: RunRequest): Promise<Run> {
  const { machines, interrupts, say } = context;
  // Artifacts are ignored files, so a pull cannot tell that they are still there.
  const options = { holdsResults: request.artifacts.length > 0 || !request.streams || undefined };
  const workspace = new Workspace(request.project, { include: includeFor(request.project) });
  const creating = request.lease && createFromCommandLine(machines, host, request.lease, interrupts.starting, options);
  const lookingAhead = setTimeout(() => workspace.lookAhead(), ENGINE_ASKED_MS);
  const lease = await Promise.resolve(creating).finally(() => clearTimeout(lookingAhead));
  let link: RunLink | undefined;
  try {
    const machine = await enter(machines, lease ? parseTarget(lease.id) : host);
    if (lease && !creatorOf(lease.engine).disk) say(describeLimits(lease));
    link = await RunLink.open(machines, machine, { seconds: context.patienceSeconds, signal: interrupts.waiting, say });
    return await startOver(link, context, request, { workspace, lease });
  } catch (error) {
    link?.close();
    if (lease) await endLease(machines, lease, { pull: false }).catch((failure) => say(messageOf(failure)));
    throw error;
  }
}

async function startOver(
  link: RunLink,
  context: RunContext,
  request: RunRequest,
  place: { workspace: Workspace; lease: Lease | undefined },
) {
  const { project, subfolder, argv, artifacts, streams, apart } = request;
  // Reading the start-up files overlaps the push.
  link.retry((machine) => machine.prepareJobs()).catch(dropError('preparing for a run'));
  const { workspace, report } = await push(link, context, request, place.workspace);
  request.onPushed?.();
  const command = quote(...argv);
  const spec = {
    ...(await environmentIn(link, context, report.folder, request.runsSetup)),
    // A name that starts with a dash is no flag of the shell's.
    shellCommand: ` ${command}`,
    cwd: posix.join(report.folder, subfolder),
    label: command,
    ...(streams ? { streams } : { detached: true }),
  };
  context.interrupts.starting.throwIfAborted();
  const started = new Date().toISOString();
  const starting = link.retry((machine) => startIn(machine, spec));
  const signals = streams && passSignals(context.interrupts, link, starting);
  const job = await starting.catch((error: unknown) => {
    signals?.stop();
    throw error;
  });
  const record = {
    ...{ id: job.id, command: visibleLine(command), target: job.target.id, job: job.folder },
    ...{ keepsStderrApart: streams?.keepsStderrApart ?? false, takesInput: streams?.takesInput ?? false },
    ...{ project: project.root, copy: report.folder, subfolder, artifacts, apart: apart?.name },
    ...{ lease: place.lease?.name, started },
  };
  return new Run(context, link, { record, job, workspace, signals });
}

async function push(link: RunLink, context: RunContext, { project, apart, lease }: RunRequest, usual: Workspace) {
  const { say, onProgress, interrupts } = context;
  const signal = AbortSignal.any([link.signal, interrupts.starting]);
  const pushTo = async (workspace: Workspace) => {
    const request = { push: true, signal, onProgress, ...(!apart && { onWait: sayWaiting() }) };
    const report = await link.retry((machine) => workspace.sync(machine, request));
    if (report.sent.length > 0) say(`Sent ${filesOf(report.sent.length)} to ${report.target}:${report.folder}`);
    for (const note of report.notes) say(note);
    return { workspace, report };
  };
  let pushed = await pushTo(usual);
  // Hosts that share a home folder would run in one copy, and overwrite each other's results.
  if (apart && !lease && !take(apart.takenCopies, project, pushed.report)) {
    const folder = `${pushed.report.folder}-${apart.name}`;
    pushed = await pushTo(new Workspace(project, { folder, include: includeFor(project) }));
  }
  const { report } = pushed;
  if (report.conflicts.length === 0) return pushed;
  const problems = problemsOf({ ...report, held: [] });
  throw new EnvhopError('conflict', [`Nothing ran: the copy lacks some of your changes.`, ...problems].join('\n'));
}

function take(taken: Set<string>, project: Project, { target, folder }: SyncReport): boolean {
  const { id = target } =
    readCopies(project).copies.find((one) => one.target === target && one.folder === folder) ?? {};
  return !taken.has(id) && Boolean(taken.add(id));
}

async function environmentIn(link: RunLink, { say, interrupts }: RunContext, copy: string, runsSetup: boolean) {
  const { problem } = await link.retry((machine) => machine.loginEnvironment());
  if (problem) say(problem);
  const machine = await link.wait(link.reconnector.machine());
  const signal = AbortSignal.any([link.signal, interrupts.starting]);
  const { identity } = link.reconnector;
  return commandEnvironment(machine, { identity, cwd: copy, runsSetup, howToSkip: 'add --no-setup', signal, say });
}

/** An empty or ignored folder does not travel. A command that was meant for it must not run anywhere else. */
async function startIn(machine: Machine, spec: CommandSpec): Promise<Job> {
  return machine.startJob(spec).catch(async (error: unknown) => {
    if (!hasCode(error, 'not-found')) throw error;
    await machine.run(['mkdir', '-p', spec.cwd]);
    return machine.startJob(spec);
  });
}
