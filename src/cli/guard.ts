import { readFileSync, writeFileSync } from 'node:fs';
import { messageOf } from '../base/error.ts';
import { traceDropped } from '../base/trace.ts';
import { Denial } from '../workers/guard/denial.ts';
import { judgeEvent } from '../workers/guard/event.ts';
import { judgePrePush } from '../workers/guard/pre-push.ts';
import { readWorkerSettings } from '../workers/guard/worker-settings.ts';

const DENIED = 2;
// Setting up Node's streams for these would be a tenth of the guard's time.
const [STDIN, STDOUT, STDERR] = [0, 1, 2];
/** An agent lets a call through when its hook times out, so the guard gives up first. */
const DEADLINE_SECONDS = 45;

/** Returns the exit code. */
export async function guard(args: string[]): Promise<number> {
  const prePush = args[0] === '--git-pre-push';
  const deadline = new Promise((_, reject) => {
    setTimeout(() => reject(new Error(`no verdict within ${DEADLINE_SECONDS} seconds`)), DEADLINE_SECONDS * 1000);
    // Any other exit code would let the call through.
    process.once('uncaughtException', reject);
  });
  try {
    if (args.length > 0 && !prePush) throw new Denial(`${args[0]} is not an option`, 'see `envhop guard --help`');
    await Promise.race([judge(prePush), deadline]);
    return 0;
  } catch (error) {
    const advice = 'try again, and if it fails again end with BLOCKED and this reason';
    const { message } = error instanceof Denial ? error : new Denial(`the guard failed: ${messageOf(error)}`, advice);
    const decision = { hookEventName: 'PreToolUse', permissionDecision: 'deny', permissionDecisionReason: message };
    print(STDERR, message);
    if (!prePush) print(STDOUT, JSON.stringify({ hookSpecificOutput: decision }));
    return DENIED;
  }
}

async function judge(prePush: boolean): Promise<void> {
  const text = new TextDecoder().decode(readFileSync(STDIN));
  const settings = readWorkerSettings();
  await (prePush ? judgePrePush(text, settings?.rules) : judgeEvent(text, settings));
}

function print(descriptor: number, line: string): void {
  try {
    writeFileSync(descriptor, `${line}\n`);
  } catch (error) {
    // The exit code still has to deny.
    traceDropped("printing the guard's verdict", error);
  }
}
