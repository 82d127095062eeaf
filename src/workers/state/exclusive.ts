import { exitCodeFor } from '../../base/exit-code.ts';
import type { Worker } from './worker.ts';

/** Runs `work` as the one process that is using this worker. */
export async function exclusively<Result>(worker: Worker, tell: (note: string) => void, work: () => Promise<Result>) {
  const dead = await worker.lock.acquire();
  try {
    worker.reload();
    if (dead) {
      const note = `The last turn of ${worker.profile} was killed. Its files and commits are as it left them.`;
      worker.set('status', String(exitCodeFor('SIGKILL')));
      worker.log.note(note);
      tell(note);
    }
    return await work();
  } finally {
    worker.lock.release();
  }
}
