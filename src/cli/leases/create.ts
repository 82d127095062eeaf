import { EnvhopError } from '../../base/error.ts';
import type { Target } from '../../hops/target.ts';
import { type CreateOptions, createLease } from '../../leases/create.ts';
import { type LeasePlan, type LeaseRequest, planLease } from '../../leases/plan.ts';
import type { Lease } from '../../leases/records.ts';
import type { Machines } from '../../machine/machines.ts';
import { isAgent } from '../../policy/agent.ts';
import { requireCreateGrant } from '../enter.ts';
import { warn } from '../print.ts';

/** With no terminal, a line of progress is printed at most this often. */
const LOG_MS = 5000;

/** Plans a lease for whoever runs this command. It connects to nothing. */
export function planFromCommandLine(host: Target, request: LeaseRequest): LeasePlan {
  const plan = planLease(host, request, isAgent() ? 'agent' : 'person');
  if (!isAgent() || plan.mayBeUnattended) return plan;
  throw new EnvhopError(
    'refused',
    `The template ${plan.template} has mounts or flags, and this is an agent's shell. ` +
      'Name it to env_switch, which asks the person.',
  );
}

/** Creates a lease if whoever runs this command may, and shows on stderr what it waits for. */
export async function createFromCommandLine(
  machines: Machines,
  host: Target,
  request: LeaseRequest,
  signal: AbortSignal,
  options: CreateOptions = {},
): Promise<Lease> {
  const plan = planFromCommandLine(host, request);
  const forAgent = await requireCreateGrant(machines, plan);
  const progress = progressLine();
  const onTidied = ({ id }: Lease) => {
    progress.clear();
    warn(`Removed ${id}, which had stopped with nothing left to pull.`);
  };
  return createLease(machines, plan, { signal, onProgress: progress.show, onTidied, ...options, ...forAgent }).finally(
    progress.clear,
  );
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
