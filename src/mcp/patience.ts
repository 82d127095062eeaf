const LONGEST_WAIT_MS = 300_000;
/** The official SDKs, and most clients with them, cancel a call after 60 s. */
const LONGEST_CALL_MS = 52_000;
const LATEST_REPLY_MS = 57_000;
/** Clients that wait for as long as a call takes. */
const PATIENT_CLIENTS = ['claude-code'];

export const isPatientClient = (client = ''): boolean => PATIENT_CLIENTS.includes(client);

/** Cuts a wait to what the client allows. `since` is when the call came: connecting and logging in count too. */
export const allowedWait = (ms: number, { client, since }: { client?: string; since: number }): number =>
  Math.min(ms, isPatientClient(client) ? LONGEST_WAIT_MS : since + LONGEST_CALL_MS - performance.now());

/** How long until a reply must go out, with whatever there is. A patient client sets no limit. */
export const timeLeftForReply = ({ client, since }: { client?: string; since: number }): number | undefined =>
  isPatientClient(client) ? undefined : Math.max(0, since + LATEST_REPLY_MS - performance.now());
