import { plainLine } from '../base/text.ts';
import { isLocal } from '../hops/target.ts';
import type { Agent } from './agent.ts';
import type { Thread } from './thread.ts';

/** Such as `ssh:box /srv · subagents: ssh:gpu1`. `working` are the threads of that conversation that are at work. */
export function statusLine(agent: Agent<Thread>, main: Thread, working: readonly Thread[]): string {
  const describe = (thread: Thread) => {
    const { target, link, leaseEnded } = agent.statusOf(thread);
    if (leaseEnded) return `${target} (lease ended)`;
    return link === 'lost' ? `${target} (link lost)` : target;
  };
  const others = new Set(working.map(describe));
  others.delete(describe(main));
  const folder = isLocal(main.place.target) ? '' : ` ${plainLine(main.place.cwd)}`;
  const subagents = others.size > 0 ? `subagents: ${[...others].join(', ')}` : undefined;
  const waitingFor = [main, ...working].find((thread) => thread.waitingFor)?.waitingFor;
  return [describe(main) + folder, subagents, waitingFor && plainLine(waitingFor)].filter(Boolean).join(' · ');
}
