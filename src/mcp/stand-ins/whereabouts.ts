// Where a thread is, for an agent whose system prompt and screen otherwise speak only of this machine.
import { isLocal } from '../../hops/target.ts';
import { aboutPlace, aboutSetup } from '../../threads/notes.ts';
import type { ThreadService } from '../../threads/service.ts';
import type { Thread } from '../../threads/thread.ts';

/** For the end of each system prompt. */
export function whereabouts({ threads, startNotes }: ThreadService, { place }: Thread): string {
  if (isLocal(place.target)) return 'envhop: your target is local. For work elsewhere, call env_switch first.';
  return [
    `envhop: your target is ${place.target.id}. Your tools act there, in the folder ${place.cwd}.`,
    ...aboutPlace(place),
    ...aboutSetup(place),
    "The working directory above, the person's own commands and attached files are on the local machine.",
    ...(place.target.id === threads.start.target.id ? startNotes : []),
  ].join(' ');
}

/** Tells the person that something of theirs did not follow the thread. `what` is such as "That command runs". */
export function sayStaysLocal({ agent }: ThreadService, thread: Thread | undefined, what: string): void {
  if (!thread || isLocal(thread.place.target)) return;
  agent.tell(thread, `[local] ${what} on this machine, and not in ${thread.place.target.id}.`);
}
