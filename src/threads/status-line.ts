import { plainLine } from '../base/text.ts';
import { isLocal } from '../hops/target.ts';
import type { Agent } from './agent.ts';
import type { Thread } from './thread.ts';

/** Such as `ssh:box /srv · subagents: ssh:gpu1`. `working` are the threads of that conversation that are at work. */
export function statusLine(agent: Agent<Thread>, main: Thread, working: readonly Thread[]): string {
  const describe = (thread: Thread) => {
    const { target, link } = agent.statusOf(thread);
    return link === 'lost' ? `${target} (link lost)` : target;
  };
  const others = new Set(working.map(describe));
  others.delete(describe(main));
  const folder = isLocal(main.place.target) ? '' : ` ${plainLine(main.place.cwd)}`;
  return `${describe(main)}${folder}${others.size > 0 ? ` · subagents: ${[...others].join(', ')}` : ''}`;
}
