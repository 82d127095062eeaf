/** By default sshd starts to drop connections when ten have not logged in yet. */
const AT_ONCE = 6;
/** A host that is down, or a person who is typing, holds up the others for no longer than this. */
const TURN_MS = 5000;

let running = 0;
const waiting: (() => void)[] = [];

/** Makes a connection when it is its turn. */
export async function paced<Result>(connect: () => Promise<Result>): Promise<Result> {
  if (running < AT_ONCE) running++;
  else await new Promise<void>((start) => waiting.push(start));
  let passed = false;
  const passTurn = () => {
    if (passed) return;
    passed = true;
    const next = waiting.shift();
    if (next) next();
    else running--;
  };
  const timer = setTimeout(passTurn, TURN_MS);
  try {
    return await connect();
  } finally {
    clearTimeout(timer);
    passTurn();
  }
}
