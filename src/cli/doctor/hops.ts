import { EnvhopError, hasCode, messageOf } from '../../base/error.ts';
import { visibleLine } from '../../base/visible.ts';
import { isLocal, type Target, targetOf } from '../../hops/target.ts';
import type { Machine } from '../../machine/machine.ts';
import { HopError } from '../../machine/machine.ts';
import type { Machines } from '../../machine/machines.ts';
import { Consent } from '../../policy/consent.ts';
import type { Check } from './check.ts';

const ROUND_TRIPS = 5;

/** Programs that envhop uses in a target, and what for. */
const PROGRAMS = { tar: 'copying folders', mktemp: 'copies and commands', stat: 'copying files' };

/** Connects one hop at a time, so that each time and each failure belongs to one hop. */
export async function* checkHops(machines: Machines, target: Target): AsyncGenerator<Check> {
  const steps = isLocal(target) ? [target] : target.hops.map((_, index) => targetOf(target.hops.slice(0, index + 1)));
  const seenNotes = new Set<string>();
  for (const step of steps) {
    try {
      yield await checkLink(machines.to(step));
      for (const note of (await machines.to(step).open()).notes) {
        if (!seenNotes.has(note)) yield { subject: step.id, state: 'note', detail: note };
        seenNotes.add(note);
      }
      if (step.id === target.id) yield* checkRequirements(machines.to(step));
    } catch (error) {
      if (!(error instanceof EnvhopError)) throw error;
      const { cause, advice } =
        error instanceof HopError ? error.explanation : { cause: error.message, advice: undefined };
      yield { subject: step.id, state: 'fail', detail: cause, advice };
      return;
    }
  }
  try {
    yield checkGrant(target);
  } catch (error) {
    if (!hasCode(error, 'unreadable-state')) throw error;
    yield { subject: 'grant', state: 'fail', detail: messageOf(error) };
  }
}

async function checkLink(machine: Machine): Promise<Check> {
  const connectMs = Math.round(await timed(() => machine.open()));
  const times = [];
  while (times.length < ROUND_TRIPS) times.push(await timed(() => machine.ping()));
  const roundTripMs = Number(times.toSorted((a, b) => a - b)[ROUND_TRIPS >> 1]?.toFixed(1));
  const { os, cpu, user, cwd } = (await machine.open()).facts;
  const detail = `${os} ${cpu}, as ${user} in ${visibleLine(cwd)}`;
  return { subject: machine.target.id, state: 'ok', detail, connectMs, roundTripMs };
}

async function* checkRequirements(machine: Machine): AsyncGenerator<Check> {
  for (const [program, use] of Object.entries(PROGRAMS)) {
    if (await machine.findProgram(program)) continue;
    yield { subject: program, state: 'note', detail: `missing, and needed for ${use}`, advice: 'Install it there.' };
  }
  yield* checkJobs(machine);
}

/** An agent's every command is a job, which needs more of a target than the link does. */
async function* checkJobs(machine: Machine): AsyncGenerator<Check> {
  if ((await machine.open()).facts.scratch === '') {
    const detail = "no folder can be written, and an agent's commands need one";
    yield { subject: 'scratch', state: 'fail', detail, advice: 'Make /tmp or /dev/shm writable there, or set TMPDIR.' };
    return;
  }
  try {
    await machine.checkJobs();
  } catch (error) {
    if (!(error instanceof EnvhopError)) throw error;
    yield { subject: 'jobs', state: 'fail', detail: error.message };
    return;
  }
  yield { subject: 'jobs', state: 'ok', detail: 'a test command ran' };
  const { problem } = await machine.loginEnvironment();
  yield {
    subject: 'environment',
    state: problem ? 'note' : 'ok',
    detail: problem ?? "commands get the account's login environment",
  };
}

function checkGrant(target: Target): Check {
  const grantState = new Consent({ allow: [], unconfined: [] }).use(target);
  if (grantState === 'allowed') return { subject: 'grant', state: 'ok', detail: 'agents may work there' };
  if (grantState === 'denied')
    return { subject: 'grant', state: 'note', detail: 'denied to agents', advice: 'See `envhop grants`.' };
  const advice = `To let them in without asking: envhop allow '${target.id}'`;
  return { subject: 'grant', state: 'note', detail: 'none is saved, so agents must ask', advice };
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}
