import { newNonce } from '../base/nonce.ts';
import { quote } from '../base/quote.ts';
import { OverflowError } from '../base/reader.ts';
import type { Explanation, Hop, WrapOptions } from '../hops/hop.ts';
import type { Target } from '../hops/target.ts';
import { explainFailure, HopError } from './errors.ts';
import { type NearEnd, startNearEnd } from './near-end.ts';
import { paced } from './pace.ts';
import { finding } from './profile.ts';
import type { Login } from './prompts/login.ts';

/** A running `sh` in a target, past all login noise. */
export interface Channel extends Omit<NearEnd, 'spawnError'> {
  /** The far shell's process id. */
  readonly pid: string;
}

export interface Stage {
  /** Absent for `local`. */
  readonly hop?: Hop;
  readonly options: WrapOptions;
  /** Present where the hop's client can put questions to the person. */
  readonly login?: Login;
}

const MAX_NOISE = 1 << 20;
/** After an answer, a second factor may wait for a tap on a phone. */
const ANSWERED_SECONDS = 90;
/** Lets a client's own time-out fire first, since its message says more. */
const GRACE_MS = 500;

export { newNonce };

/**
 * Starts `sh` behind each hop in turn, then runs `command` in the last one.
 *
 * Every hop wraps only the word `sh`, and the next hop's argv travels on that shell's stdin. So no login shell parses
 * anything, and a failure belongs to the first stage that did not greet.
 */
export function dial(target: Target, stages: readonly [Stage, ...Stage[]], command: string): Promise<Channel> {
  const connect = async () => {
    const near = startNearEnd(argvOf(stages[0]));
    let pid = '';
    for (const [index, stage] of stages.entries()) {
      const next = stages[index + 1];
      const greeting = await greet(near, stage, next ? onward(stage, next) : command);
      if (typeof greeting !== 'string') {
        near.destroy();
        throw new HopError(target, stage.hop, greeting);
      }
      pid = greeting;
    }
    return { ...near, pid };
  };
  return stages[0].hop ? paced(connect) : connect();
}

const onward = (from: Stage, to: Stage): string =>
  `${finding(quote(to.hop?.client ?? 'sh'), from.hop)}exec ${quote(...argvOf(to))}`;

function argvOf({ hop, options, login }: Stage): string[] {
  const argv = hop?.wrap(['sh'], { ...options, mayPrompt: login !== undefined }) ?? ['sh'];
  return login?.wrap(argv) ?? argv;
}

/** Returns the stage's process id, or why it did not answer. */
async function greet(near: NearEnd, { hop, options, login }: Stage, command: string): Promise<string | Explanation> {
  const nonce = login?.nonce ?? newNonce();
  // One compound command, which the shell reads whole before it greets: dash reads ahead, so nothing may follow yet.
  // The nonce is written in halves, in case something echoes this line. A login file may have put zsh in sh's place.
  const halves = `${nonce.slice(0, 12)} ${nonce.slice(12)}`;
  const hello = `printf '%s%s\\000' ${halves} >&2; printf '%s%s%s\\n' ${halves} $$`;
  near.stdin.write(`{ [ -z "\${ZSH_VERSION-}" ] || emulate sh; ${hello}; ${command}\n}\n`);

  const pid = readPid(near, nonce);
  const said: string[] = [];
  try {
    for (let seconds = options.connectSeconds; ; seconds = ANSWERED_SECONDS) {
      const heard = await within(seconds, hear(near, nonce, pid, said));
      if (heard !== 'late' && heard.pid) return heard.pid;
      if (heard !== 'late' && heard.question && login) {
        const refusal = await login.answer(heard.question);
        if (refusal) return refusal;
        continue;
      }
      const output = [near.stdout.heldText, ...said, near.stderr.heldText, near.spawnError()].join('\n');
      return heard === 'late' ? (hop?.explain(output) ?? silent(seconds)) : explainFailure(hop, output);
    }
  } catch (error) {
    if (!(error instanceof OverflowError)) throw error;
    return { cause: 'it printed over 1 MB before its shell started', advice: 'Quieten its login files.' };
  } finally {
    login?.end();
  }
}

async function readPid({ stdout }: NearEnd, nonce: string): Promise<string | undefined> {
  return (await stdout.until(nonce, MAX_NOISE)) && (await stdout.until('\n', MAX_NOISE))?.toString();
}

/** On stderr the nonce starts either a question of the client's, or the shell's greeting, which is empty. */
async function hear({ stderr }: NearEnd, nonce: string, pid: Promise<string | undefined>, said: string[]) {
  const flooded = pid.then(() => new Promise<never>(() => {}));
  const noise = await Promise.race([stderr.until(nonce, MAX_NOISE), flooded]);
  said.push(noise?.toString() ?? '');
  const question = noise && (await stderr.until('\0', MAX_NOISE))?.toString();
  return question ? { question } : { pid: await pid };
}

async function within<Result>(seconds: number, work: Promise<Result>): Promise<Result | 'late'> {
  let timer: NodeJS.Timeout | undefined;
  const deadline = new Promise<'late'>((resolve) => {
    timer = setTimeout(resolve, seconds * 1000 + GRACE_MS, 'late');
  });
  return Promise.race([work, deadline]).finally(() => clearTimeout(timer));
}

function silent(seconds: number): Explanation {
  return {
    cause: `no shell answered within ${seconds} s`,
    advice: 'Check that it is up, and that no login file waits for input or starts another shell.',
  };
}
