// What the model is told of where it is, and of the tools to use there.
import { isLocal } from '../../hops/target.ts';
import { aboutPlace } from '../../threads/notes.ts';
import type { Place } from '../../threads/place.ts';
import { TOOL_PREFIX } from './names.ts';

/** `follows` says whether Claude Code's own tools follow a thread in this run. */
export function whereabouts(place: Place | undefined, follows: boolean): string {
  if (!place) return 'envhop: you start in the target of the agent that started you. env_status says which.';
  const where = `envhop: your target is ${place.target.id}`;
  return isLocal(place.target)
    ? `${where}. ${toolsIn(place, follows)}`
    : [`${where}, in the folder ${place.cwd}.`, ...aboutPlace(place), toolsIn(place, follows)].join(' ');
}

export function toolsIn({ target }: Place, follows: boolean): string {
  if (isLocal(target))
    return 'Use your built-in tools here. For work on a server or in a container, call env_switch first.';
  return follows
    ? "Use Bash, Read, Write, Edit and your search tools as usual: they act there, with that machine's paths. The " +
        'working directory, platform and git status in your instructions are those of local. Open the output file of ' +
        'a background task with Read. Start what must outlive this conversation with env_jobs.'
    : `Use the ${TOOL_PREFIX} tools here. Bash, Read, Write and Edit are refused, and Edit may wrongly say that a file is missing.`;
}
