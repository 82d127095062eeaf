import { type AgentEvent, readEventLine } from '../../agents/agent-event.ts';
import { exitCodeFor } from '../../base/exit-code.ts';
import { plainLine } from '../../base/text.ts';
import type { Worker } from '../state/worker.ts';
import { runAgent } from './agent-process.ts';
import { adviceOnRefusal } from './claude-refusals.ts';
import type { Launch } from './runner.ts';
import { Transcript } from './transcript.ts';

export interface Limits {
  /** Its reason is the signal's name. */
  readonly stop: AbortSignal;
  /** How long an agent may go on trying to reach its model. */
  readonly patienceSeconds: number;
  /** The checks have passed, and the slow part begins. It may be called again. */
  readonly onStart?: (() => void) | undefined;
}

interface TurnOptions extends Limits {
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  /** Returns a reason to end the turn at once. */
  watch(event: AgentEvent): string | undefined;
}

/** Runs one turn to its end, logs it, and returns its exit code. */
export async function supervise(worker: Worker, launch: Launch, options: TurnOptions): Promise<number> {
  const { stop, patienceSeconds, watch } = options;
  const transcript = new Transcript(worker.log);
  const givingUp = new AbortController();
  let failure: string | undefined;
  let failingSince: number | undefined;

  function take(event: AgentEvent): void {
    const objection = !givingUp.signal.aborted && watch(event);
    if (objection) givingUp.abort(objection);
    if (givingUp.signal.aborted) return;
    const { kind, text } = event;
    failingSince = kind === 'retry' ? (failingSince ?? Date.now()) : undefined;
    if (kind === 'answer') transcript.answer(text);
    if (kind === 'activity' || kind === 'retry') transcript.activity(text);
    if (kind === 'output') transcript.output(text);
    if (kind === 'failure') failure = text;
    if (failingSince !== undefined && Date.now() - failingSince >= patienceSeconds * 1000) {
      givingUp.abort(`its model could not be reached for ${patienceSeconds} s (${text})`);
    }
  }

  worker.log.beginTurn(launch.flag);
  worker.clear('refused');
  const code = await runAgent({
    ...launch,
    ...options,
    stop: AbortSignal.any([stop, givingUp.signal]),
    onStart(pid) {
      worker.lock.noteAgent(pid);
      options.onStart?.();
    },
    onOutput: (line) => readEventLine(line, launch.read).forEach(take),
    onError: (line) => transcript.aside(line),
  });
  const refused = launch.refused?.();
  if (refused) {
    worker.set('refused', plainLine(refused, 300));
    transcript.aside(`envhop: ${adviceOnRefusal(worker.profile, plainLine(refused, 300))}`);
  }
  transcript.flush();

  const end = (status: number, how?: string) => {
    if (how)
      transcript.aside(
        `envhop: The turn of ${worker.profile} ${plainLine(how, 600).replace(/\.$/, '')}. No file or commit is lost.`,
      );
    worker.set('status', String(status));
    return status;
  };
  if (stop.aborted) return end(exitCodeFor(stop.reason), 'was stopped');
  if (givingUp.signal.aborted) return end(1, `was ended: ${givingUp.signal.reason}`);
  if (failure) return end(code || 1, `failed: ${failure}`);
  if (code === 0) return end(0);
  return end(code, code > 128 ? `was killed (exit ${code})` : `failed with exit ${code}`);
}
