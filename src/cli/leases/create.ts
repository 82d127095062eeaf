import { createForCaller } from '../../actions/leases.ts';
import type { Target } from '../../hops/target.ts';
import type { CreateOptions } from '../../leases/create.ts';
import type { LeaseRequest } from '../../leases/plan.ts';
import type { Lease } from '../../leases/records.ts';
import type { Machines } from '../../machine/machines.ts';
import { warn } from '../print.ts';

/** With no terminal, a line of progress is printed at most this often. */
const LOG_MS = 5000;

/** Creates a lease if whoever runs this command may, and shows on stderr what it waits for. */
export async function createFromCommandLine(
  machines: Machines,
  host: Target,
  request: LeaseRequest,
  signal: AbortSignal,
  options: CreateOptions = {},
): Promise<Lease> {
  const progress = progressLine();
  const say = (message: string) => {
    progress.clear();
    warn(message);
  };
  const shown = { signal, onProgress: progress.show, say, ...options };
  return createForCaller(machines, host, request, shown).finally(progress.clear);
}

/** On a terminal it is one line, drawn again in place. */
function progressLine(): { show(text: string): void; clear(): void } {
  let [isDrawn, loggedAt, loggedTopic] = [false, 0, ''];
  return {
    show(text) {
      if (process.stderr.isTTY) {
        isDrawn = true;
        process.stderr.write(`\r${text.slice(0, (process.stderr.columns || 80) - 1)}\x1b[K`);
        return;
      }
      // Only a count has changed if the words are the same.
      const topic = text.replace(/\d+/g, '');
      if (topic === loggedTopic && performance.now() - loggedAt < LOG_MS) return;
      [loggedAt, loggedTopic] = [performance.now(), topic];
      warn(text);
    },
    clear() {
      if (isDrawn) process.stderr.write('\r\x1b[K');
      isDrawn = false;
    },
  };
}
