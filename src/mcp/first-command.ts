import { messageOf } from '../base/error.ts';
import { AnswersPending } from '../threads/agent.ts';
import type { Place } from '../threads/place.ts';
import type { Thread } from '../threads/thread.ts';
import { execTool } from './exec-tool.ts';
import type { JobParts } from './start-job.ts';
import { type ToolCall, textOf } from './tool.ts';

/**
 * Runs the `cmd` of a switch that has taken effect, with all the checks of `env_exec`, and returns its labelled result.
 * It never rejects: an error would say that the switch had failed, and a question would make the client repeat it.
 */
export function runFirstCommand<T extends Thread>(
  cmd: string,
  { thread, place }: { thread: T; place: Place },
  call: ToolCall,
  parts: Omit<JobParts<T>, 'identify'>,
): Promise<string> {
  const { id } = place.target;
  // A cancelled call has no result, so the model would take the switch for failed, and go on as if it had stayed.
  const noteMove = () => {
    if (thread.isIn(place.target)) thread.notice = `the env_switch that was cancelled had already moved you to ${id}.`;
  };
  if (call.signal.aborted) noteMove();
  call.signal.addEventListener('abort', noteMove);
  // The place is named, since another switch may follow at once.
  return execTool({ ...parts, identify: async () => thread })
    .run({ environment_id: id, workdir: place.cwd, cmd }, call)
    .then(textOf, (error: unknown) =>
      error instanceof AnswersPending
        ? `[${id}] The command has not run, since the person has to be asked first. Send it by itself.`
        : messageOf(error),
    )
    .finally(() => call.signal.removeEventListener('abort', noteMove));
}
