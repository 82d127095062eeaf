import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import type { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Explanation, Hop, WrapOptions } from '../target/hop.ts';
import type { Target } from '../target/target.ts';
import { explainFailure, HopError } from './errors.ts';
import { quote } from './quote.ts';
import { OverflowError, Reader } from './reader.ts';

/** A running `sh` in a target, past all login noise. */
export interface Channel {
  readonly stdin: Writable;
  readonly stdout: Reader;
  readonly stderr: Reader;
  /** The far shell's process id. */
  readonly pid: string;
  /** Settles when the near end has exited. */
  readonly ended: Promise<void>;
  /** Ends the near end at once. The far end sees its stdin close. */
  destroy(): void;
}

export interface Stage {
  /** Absent for `local`. */
  readonly hop?: Hop;
  readonly options: WrapOptions;
}

const MAX_NOISE = 1 << 20;
const PROMPT_SECONDS = 120;
/** Lets a client's own time-out fire first, since its message says more. */
const GRACE_MS = 500;

export const newNonce = (): string => randomBytes(12).toString('hex');

/**
 * Starts `sh` behind each hop in turn, then runs `command` in the last one.
 *
 * Every hop wraps only the word `sh`, and the next hop's argv travels on that shell's stdin. So no login shell parses
 * anything, and a failure belongs to the first stage that did not greet.
 */
export async function dial(target: Target, stages: readonly [Stage, ...Stage[]], command: string): Promise<Channel> {
  const near = startNearEnd(argvOf(stages[0]), stages[0].options.mayPrompt);
  let pid = '';
  for (const [index, stage] of stages.entries()) {
    const next = stages[index + 1];
    const greeting = await greet(near, stage, next ? `exec ${quote(...argvOf(next))}` : command);
    if (typeof greeting !== 'string') {
      near.destroy();
      throw new HopError(target, stage.hop, greeting);
    }
    pid = greeting;
  }
  return { ...near, pid };
}

type NearEnd = Omit<Channel, 'pid'> & { readonly spawnError: () => string };

const argvOf = ({ hop, options }: Stage): string[] => hop?.wrap(['sh'], options) ?? ['sh'];

export function startNearEnd([program = '', ...args]: readonly string[], mayPrompt = false): NearEnd {
  // In a session of its own, the client neither gets the terminal's Ctrl-C nor draws a prompt over an agent's screen.
  const child = spawn(program, args, { detached: !mayPrompt });
  let spawnError = '';
  const ended = new Promise<void>((resolve) => {
    child.once('exit', () => resolve());
    child.on('error', (error) => {
      spawnError = error.message;
      resolve();
    });
  });
  // A write to a dead client fails; its readers see the end and report it.
  child.stdin.on('error', () => {});
  const kill = () => child.kill();
  process.setMaxListeners(0).once('exit', kill);
  void ended.then(() => process.off('exit', kill));
  return {
    stdin: child.stdin,
    stdout: new Reader(child.stdout),
    stderr: new Reader(child.stderr),
    ended,
    spawnError: () => spawnError,
    destroy() {
      for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
      kill();
    },
  };
}

/** Returns the stage's process id, or why it did not answer. */
async function greet(near: NearEnd, { hop, options }: Stage, command: string): Promise<string | Explanation> {
  const nonce = newNonce();
  // One compound command, which the shell reads whole before it greets: dash reads ahead, so nothing may follow yet.
  // The nonce is written in halves, in case something echoes this line.
  const halves = `${nonce.slice(0, 12)} ${nonce.slice(12)}`;
  near.stdin.write(`{ printf %s%s ${halves} >&2; printf '%s%s%s\\n' ${halves} $$; ${command}\n}\n`);

  const seconds = options.mayPrompt ? PROMPT_SECONDS : options.connectSeconds;
  const waiting = new AbortController();
  const deadline = sleep(seconds * 1000 + GRACE_MS, 'late' as const, { signal: waiting.signal });
  try {
    const answer = await Promise.race([readGreeting(near, nonce), deadline]);
    if (answer !== 'late' && answer !== undefined) return answer;
    const output = [near.stdout.heldText, near.stderr.heldText, near.spawnError()].join('\n');
    if (answer === undefined) return explainFailure(hop, output);
    return hop?.explain(output) ?? silent(seconds);
  } catch (error) {
    if (!(error instanceof OverflowError)) throw error;
    return { cause: 'it printed over 1 MB before its shell started', advice: 'Quieten its login files.' };
  } finally {
    waiting.abort();
  }
}

async function readGreeting({ stdout, stderr }: NearEnd, nonce: string): Promise<string | undefined> {
  const greeted = await Promise.all([stdout.until(nonce, MAX_NOISE), stderr.until(nonce, MAX_NOISE)]);
  return greeted.every(Boolean) ? (await stdout.until('\n', MAX_NOISE))?.toString() : undefined;
}

function silent(seconds: number): Explanation {
  return {
    cause: `no shell answered within ${seconds} s`,
    advice: 'Check that it is up, and that no login file waits for input or starts another shell.',
  };
}
