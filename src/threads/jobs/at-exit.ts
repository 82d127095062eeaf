// As an agent's screen closes, the person chooses which of its running commands go on.
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../base/error.ts';
import { plainLine } from '../../base/text.ts';
import { dropError } from '../../base/trace.ts';
import { visibleLine } from '../../base/visible.ts';
import { endedWithLinkBy } from '../../leases/records.ts';
import type { Machines } from '../../machine/machines.ts';
import { record } from '../../policy/audit.ts';
import type { Agent } from '../agent.ts';
import { isPersonAtTerminal, readLine } from '../terminal.ts';
import type { Thread } from '../thread.ts';
import type { Threads } from '../threads.ts';
import type { ConversationJobs } from './conversation-jobs.ts';
import { idOf, type RunningCommand, targetOf } from './known-job.ts';

interface Parts<T extends Thread> {
  readonly agent: Agent<T>;
  readonly threads: Threads<T>;
  readonly machines: Machines;
  readonly jobs: ConversationJobs<T>;
}

/** A link that has gone silent holds up the question no longer. */
const REFRESH_MS = 3000;
const SHOWN_LABEL = 100;

/** With no answer, as with nobody to ask, detached jobs go on and the rest end with the conversation. */
export async function askAboutJobs<T extends Thread>(parts: Parts<T>): Promise<void> {
  if (!isPersonAtTerminal()) return;
  const running = await findRunning(parts);
  const reaperOf = ({ job }: RunningCommand) => endedWithLinkBy(targetOf(job));
  for (const command of running.filter(reaperOf))
    console.error(`envhop: ${reaperOf(command)} ends this job as the link closes: ${describe(command)}`);
  const commands = running.filter((command) => !reaperOf(command));
  if (commands.length === 0) return;

  const isOne = commands.length === 1;
  console.error(`envhop: ${isOne ? 'A job is' : `${commands.length} jobs are`} still running:`);
  for (const [index, command] of commands.entries()) console.error(`  ${index + 1}  ${describe(command)}`);
  const question = isOne ? 'Keep it running? [Y/n] ' : 'Keep them running? [Y/n, or the numbers to keep] ';
  let kept: Set<number> | undefined;
  while (!kept) {
    const answer = await readLine(question);
    if (answer === undefined) return console.error('\nenvhop: Only jobs that were started to last go on.');
    kept = parseChoice(answer, commands.length);
  }
  const outcomes = commands.map((command, index) => apply(command, kept.has(index + 1), parts));
  for (const outcome of await Promise.all(outcomes)) console.error(`envhop: ${outcome}`);
  if (kept.size > 0) console.error('envhop: `envhop jobs` lists what runs, shows its output and ends it.');
}

/** Returns the numbers to keep, or nothing if the answer is none of those offered. */
export function parseChoice(answer: string, count: number): Set<number> | undefined {
  const text = answer.trim().toLowerCase();
  const all = Array.from({ length: count }, (_, index) => index + 1);
  if (['', 'y', 'yes', 'all'].includes(text)) return new Set(all);
  if (['n', 'no', 'none'].includes(text)) return new Set();
  const numbers = text.match(/[^\s,]+/g)?.map((word) => (/^\d+$/.test(word) ? Number(word) : 0));
  return numbers?.every((number) => all.includes(number)) ? new Set(numbers) : undefined;
}

async function findRunning<T extends Thread>({ agent, machines, jobs }: Parts<T>): Promise<RunningCommand[]> {
  // Nothing announces the end of a job from an earlier run.
  const reachable = jobs.running().filter(({ known }) => machines.to(known.job.target).isConnected);
  const looks = reachable.map(({ known }) => known.job.read(0, 0).catch(dropError('looking at a job')));
  await Promise.race([Promise.all(looks), sleep(REFRESH_MS, undefined, { ref: false })]);
  const commands = [
    ...jobs.running().map(({ conversation, known }) => ({ ...known, owner: conversation.id, keep: async () => {} })),
    ...machines.runningJobs().map((one) => ({ ...one, keep: () => one.job.detach() })),
    ...(agent.runningCommands?.() ?? []),
  ];
  return [...new Map(commands.map((command) => [idOf(command.job), command])).values()];
}

/** Returns what became of it. */
async function apply<T extends Thread>(command: RunningCommand, keeps: boolean, { threads, jobs }: Parts<T>) {
  const { job, owner, label } = command;
  try {
    await (keeps ? command.keep() : job.end());
    if (keeps) await jobs.adopt(threads.get(owner), job, label);
    const event = { thread: owner, target: targetOf(job).id, action: 'command', decision: 'by the person' } as const;
    record({ ...event, detail: `at exit: ${label}`, result: keeps ? 'kept running' : 'ended' });
    return `${keeps ? 'Kept' : 'Ended'} ${describe(command)}`;
  } catch (error) {
    return `Could not ${keeps ? 'keep' : 'end'} ${describe(command)}: ${plainLine(messageOf(error))}`;
  }
}

const describe = ({ job, label }: RunningCommand): string => `[${targetOf(job).id}] ${visibleLine(label, SHOWN_LABEL)}`;
