import { setTimeout as sleep } from 'node:timers/promises';
import { newNonce } from '../base/nonce.ts';
import { withArguments } from '../base/quote.ts';
import { OverflowError } from '../base/reader.ts';
import type { ScriptCall } from '../base/script.ts';
import { trace } from '../base/trace.ts';
import type { Explanation, Hop, WrapOptions } from '../hops/hop.ts';
import type { Target } from '../hops/target.ts';
import { type Client, startClient } from './client.ts';
import { explainFailure, HopError, noShellAnswered } from './errors.ts';
import { paced } from './pace.ts';
import CALL_CLIENT from './scripts/call-client.sh';
import GREET from './scripts/greet.sh';

/** A running `sh` in a target, past all login noise. */
export interface Channel extends Omit<Client, 'spawnError'> {
  /** The far shell's process id. */
  readonly pid: string;
}

/** One hop of one dial. */
export interface Stage {
  /** Absent for `local`. */
  readonly hop?: Hop;
  readonly options: WrapOptions;
  /** Changes the argv of the hop's client. */
  wrap?(argv: string[]): string[];
  /** Starts what the client writes to stderr to ask a question. */
  readonly nonce?: string;
  /** Answers such a question, or says why the dial cannot go on. */
  answer?(question: string): Promise<Explanation | undefined>;
  /** Resolves when it is no use waiting any longer. By default that is after `connectSeconds`. */
  giveUp?(waiting: Waiting): Promise<Explanation>;
  /** Has the last word on why the client ended. */
  explain?(usual: Explanation, output: string): Explanation;
  onGreeted?(client: Client): void;
}

export interface Waiting {
  /** What the client has written to stderr so far. */
  words(): string;
  /** Aborts when the wait is over, however it went. */
  readonly signal: AbortSignal;
}

const MAX_NOISE = 1 << 20;
/** Lets a client's own time-out fire first, since its message says more. */
const GRACE_MS = 500;

/**
 * Starts `sh` behind each hop in turn, and has the last one run `call` in its own process.
 *
 * Every hop wraps only the word `sh`, and the next hop's argv travels on that shell's stdin. So no login shell parses
 * anything, and a failure belongs to the first stage that did not greet.
 */
export function dial(target: Target, stages: readonly [Stage, ...Stage[]], call?: ScriptCall): Promise<Channel> {
  const connect = async () => {
    const client = startClient(argvOf(stages[0]));
    let pid = '';
    for (const [index, stage] of stages.entries()) {
      const [next, started] = [stages[index + 1], performance.now()];
      const greeting = await greet(client, stage, next ? onward(stage, next) : call);
      traceStage(stage, greeting, started);
      if (typeof greeting !== 'string') {
        client.destroy();
        throw new HopError(target, stage.hop, greeting);
      }
      stage.onGreeted?.(client);
      pid = greeting;
    }
    return { ...client, pid };
  };
  return stages[0].hop ? paced(connect) : connect();
}

export async function waitForShell({ connectSeconds }: WrapOptions, { signal }: Waiting): Promise<Explanation> {
  await sleep(connectSeconds * 1000 + GRACE_MS, undefined, { signal });
  return noShellAnswered(connectSeconds);
}

const onward = (from: Stage, to: Stage): ScriptCall => ({
  script: CALL_CLIENT,
  args: [(from.hop?.entersAccount && to.hop?.client) || '', ...argvOf(to)],
});

function argvOf({ hop, options, wrap }: Stage): string[] {
  const argv = hop?.wrap(['sh'], options) ?? ['sh'];
  return wrap?.(argv) ?? argv;
}

/** Returns the stage's process id, or why it did not answer. */
async function greet(client: Client, stage: Stage, call: ScriptCall | undefined): Promise<string | Explanation> {
  const nonce = stage.nonce ?? newNonce();
  const hello = withArguments(GREET, [nonce.slice(0, 12), nonce.slice(12)]);
  // One compound command, which the shell reads whole before it greets: dash reads ahead, so nothing may follow yet.
  client.stdin.write(`{ ${hello}\n${call ? withArguments(call.script, call.args ?? []) : ''}\n}\n`);

  const said: string[] = [];
  const over = new AbortController();
  const waiting = { words: () => said.join('') + client.stderr.heldText, signal: over.signal };
  try {
    const outcome = await Promise.race([
      listen(client, stage, nonce, said),
      stage.giveUp?.(waiting) ?? waitForShell(stage.options, waiting),
    ]);
    if (outcome) return outcome;
    const output = [client.stdout.heldText, waiting.words(), client.spawnError()].join('\n');
    const usual = explainFailure(stage.hop, output);
    return stage.explain?.(usual, output) ?? usual;
  } catch (error) {
    if (!(error instanceof OverflowError)) {
      client.destroy();
      throw error;
    }
    return { cause: 'it printed over 1 MB before its shell started', advice: 'Quieten its login files.' };
  } finally {
    over.abort(null);
  }
}

/** Returns the shell's process id, a reason to stop, or `undefined` if the client has ended. */
async function listen({ stdout, stderr }: Client, { answer }: Stage, nonce: string, said: string[]) {
  const pid = stdout.until(nonce, MAX_NOISE).then((noise) => noise && stdout.until('\n', MAX_NOISE));
  const flooded = pid.then(() => new Promise<never>(() => {}));
  for (;;) {
    // On stderr the nonce starts either a question of the client's, or the shell's greeting, which is empty.
    const noise = await Promise.race([stderr.until(nonce, MAX_NOISE), flooded]);
    said.push(noise?.toString() ?? '');
    const question = noise && (await stderr.until('\0', MAX_NOISE))?.toString();
    if (!question || !answer) return (await pid)?.toString();
    const refusal = await answer(question);
    if (refusal) return refusal;
  }
}

function traceStage({ hop, options }: Stage, greeting: string | Explanation, started: number): void {
  const ms = Math.round(performance.now() - started);
  const answered = typeof greeting === 'string';
  trace('client', { program: hop?.client ?? 'sh', hop: hop?.id, connection: options.connection?.use, answered, ms });
}
