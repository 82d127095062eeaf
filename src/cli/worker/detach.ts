// A turn that outlives its terminal. It runs in an envhop of its own, which gets its order on stdin.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { json } from 'node:stream/consumers';
import { EnvhopError } from '../../base/error.ts';
import { exitCodeFor } from '../../base/exit-code.ts';
import { dropError, trace } from '../../base/trace.ts';
import { parseTarget, targetOf } from '../../hops/target.ts';
import { isAgent } from '../../policy/agent.ts';
import type { Coordinator } from '../../workers/coordinator.ts';
import { ENVHOP } from '../../workers/runners/runner.ts';
import type { Worker } from '../../workers/state/worker.ts';
import { giveOrder, type Order } from '../../workers/turns.ts';
import { handlingSignals, untilSignal } from '../signals.ts';
import { withWorker } from './coordinator.ts';
import { passLoginOn, sharingLogin, takingLoginOver } from './shared-login.ts';

export const USUAL_PATIENCE = 30;

/** On the turn's stderr: its checks have passed. Outside text never holds this character. */
const STARTED = '\0';

interface Request {
  readonly order: Order;
  readonly patienceSeconds: number;
}

/** Returns 0 once the turn holds the worker's lock and is under way, or else the exit code with which it ended. */
export async function detach(coordinator: Coordinator, worker: Worker, request: Request): Promise<number> {
  await logInAhead(coordinator, worker);
  const [program = '', ...args] = ENVHOP;
  trace('client', { program: 'envhop' });
  // Not through execa: this child is never waited for.
  const child = spawn(program, [...args, 'worker', 'turn', worker.profile], { detached: true });
  child.stdin.on('error', dropError('sending an order')).end(JSON.stringify(request));
  const started = new Promise<undefined>((resolve) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text: string) => {
        const [before = '', ...after] = text.split(STARTED);
        process.stderr.write(before);
        if (after.length === 0) return;
        resolve(undefined);
        for (const pipe of [child.stdout, child.stderr]) pipe.destroy();
      });
    }
  });
  const ended = once(child, 'close').then(([code, signal]): number => code ?? exitCodeFor(signal));
  // Closing the terminal is what the person may do from the start.
  const pass = (signal: NodeJS.Signals) => signal === 'SIGHUP' || child.kill(signal);
  const code = await handlingSignals(pass, () => Promise.race([started, ended]));
  child.unref();
  if (code !== undefined) return code;
  passLoginOn();
  const { profile } = worker;
  coordinator.tell(`${profile} is working. See \`envhop worker wait ${profile}\`, or \`log ${profile} --follow\`.`);
  return 0;
}

/** Here there may be a terminal to ask on. The turn then finds the connection open. */
async function logInAhead({ machines }: Coordinator, { record: { remote } }: Worker): Promise<void> {
  const [first] = remote ? parseTarget(remote.target).hops : [];
  if (first?.entersAccount && !isAgent()) await machines.to(targetOf([first])).open();
}

/** The other side. */
export async function takeDetachedTurn(profile: string): Promise<number> {
  const { order, patienceSeconds } = (await json(process.stdin).catch((cause) => {
    throw new EnvhopError('usage', 'This command is for envhop itself. Use --detach.', { cause });
  })) as Request;
  const onStart = () => void process.stderr.write(STARTED);
  return untilSignal((stop) =>
    takingLoginOver(() =>
      withWorker(
        profile,
        (coordinator, worker) => giveOrder(coordinator, worker, order, { stop, patienceSeconds, onStart }),
        stop,
      ),
    ),
  );
}

/** Starts a turn with feedback in the background, and prints nothing on stdout. */
export function sayDetached(profile: string, text: string): Promise<number> {
  return sharingLogin(() =>
    withWorker(profile, (coordinator, worker) =>
      detach(coordinator, worker, { order: { verb: 'say', text }, patienceSeconds: USUAL_PATIENCE }),
    ),
  );
}
