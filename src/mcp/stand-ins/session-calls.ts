import type { ToolService } from '../service.ts';
import type { Conversations, Session, Turn } from './conversations.ts';
import type { StandIns } from './stand-ins.ts';
import { sayStaysLocal, whereabouts } from './whereabouts.ts';

/** What any agent's plugin calls in envhop, besides the tools. */
export const sessionCalls = (service: ToolService, standIns: StandIns, conversations: Conversations) => ({
  cancel: (id: string) => standIns.cancel(id),
  whereabouts: async (session: Session) => whereabouts(service, await conversations.threadOf(session)),
  recap: async (session: Session) => service.jobs.recap(await conversations.threadOf(session)),
  staysLocal: (id: string, what: string) => sayStaysLocal(service, service.threads.find(id), what),
  beginTurn: (session: Session, turn: Turn) => conversations.beginTurn(session, turn),
  endTurn: (id: string) => service.threads.find(id)?.endTurn(),
  status: (session: Session | null) => conversations.show(session),
});
