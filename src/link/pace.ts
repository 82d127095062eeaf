import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';

/** By default sshd starts to drop connections when ten have not logged in yet. */
const turns = pLimit(6);
/** A host that is down, or a person who is typing, holds up the others for no longer than this. */
const TURN_MS = 5000;

/** Makes a connection when it is its turn. */
export function paced<Result>(connect: () => Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    void turns(() => Promise.race([connect().then(resolve, reject), sleep(TURN_MS, undefined, { ref: false })]));
  });
}
