import { isLocal } from '../../../hops/target.ts';
import { isInEndedLease } from '../../../threads/leases/ended.ts';
import { aboutPlace, aboutSetup } from '../../../threads/notes.ts';
import { type CodexThread, isSandboxed } from './thread.ts';

/** Said again whenever the model may have lost it. */
export function whereabouts(thread: CodexThread): string {
  const { target, cwd } = thread.place;
  return [
    `envhop: your shell, patch and image tools run in ${target.id}, in the folder ${cwd}, until you call env_switch.`,
    ...aboutPlace(thread.place),
    ...aboutSetup(thread.place),
    ...aboutGpus(thread),
    ...(thread.problem && !isInEndedLease(thread.place) ? [`They fail for now: ${thread.problem}`] : []),
    ...addressing(thread),
  ].join('\n');
}

/** Such a command does not fail as one that was denied. It finds no GPU, and may then run on the CPU for hours. */
export const aboutGpus = (thread: CodexThread): string[] =>
  isSandboxed(thread) && !isLocal(thread.place.target) ? ['A command inside the sandbox sees no GPU.'] : [];

/** With more than one environment, Codex has no default and rejects a call that names none. */
export function addressing({ place, selected }: CodexThread): string[] {
  const { id } = place.target;
  const attachedAt = selected.get(id) ?? place.cwd;
  const naming =
    `From now on, pass environment_id: "${id}" to every exec_command and view_image, ` +
    `and make "*** Environment ID: ${id}" the second line of every patch.`;
  const folder = `Pass workdir: "${place.cwd}" to exec_command and use absolute paths elsewhere; the default stays ${attachedAt}.`;
  return [...(selected.size > 1 ? [naming] : []), ...(attachedAt === place.cwd ? [] : [folder])];
}
