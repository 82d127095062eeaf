import type { Pattern } from '../../../hops/pattern.ts';
import { isLocal, parentOf, type Target } from '../../../hops/target.ts';
import type { Option } from '../proxy/dialogs.ts';

/** The kinds of hop that end in a container of the machine that they start from. */
const ON_HOST = ['docker', 'podman', 'compose', 'devcontainer'];

const lastKind = ({ hops }: Target): string => hops.at(-1)?.id.split(':')[0] ?? '';

/** Codex's sandbox seldom starts in one, under whichever account. */
export const isContainer = (target: Target): boolean =>
  lastKind(target) === 'sudo'
    ? isContainer(parentOf(target))
    : [...ON_HOST, 'k8s', 'apptainer'].includes(lastKind(target));

/** The answer that covers a host and its containers. */
export interface HostAnswer {
  readonly host: Target;
  readonly containers: readonly Pattern[];
  readonly option: Option<'host'>;
}

/** There is one for an SSH host, and for a container of such a host or of this machine. */
export function hostAnswerFor(target: Target): HostAnswer | undefined {
  const host = ON_HOST.includes(lastKind(target)) ? parentOf(target) : target;
  if (isLocal(host) ? host === target : lastKind(host) !== 'ssh') return undefined;
  const containers = ON_HOST.map((kind) => [...host.hops.map(({ id }) => id), `${kind}:*`].join('>') as Pattern);
  const [label, covered] = isLocal(host)
    ? ['Allow local containers', 'Every container on this machine']
    : ['Allow host and containers', `${host.id} and its containers`];
  return { host, containers, option: { value: 'host', label, detail: `${covered}, until you quit` } };
}
