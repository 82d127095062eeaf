import { messageOf } from '../../config/error.ts';
import { Denial } from '../../workers/guard/denial.ts';
import { judgeEvent } from '../../workers/guard/event.ts';
import { readPosting } from '../../workers/guard/posting.ts';
import { judgePrePush } from '../../workers/guard/pre-push.ts';

export const HELP = `Usage: envhop guard
       envhop guard --git-pre-push [REMOTE URL]

Judges a worker's tool call, given as a PreToolUse event on stdin. It allows with exit 0 and silence, and denies with
exit 2 and the reason on stderr. It denies a push to any branch but the worker's own, force, tags, deleting branches,
merging pull requests, and a base other than the integration branch. It catches mistakes, and is no sandbox.

  --git-pre-push   Judge the lines that git gives a pre-push hook instead

  echo '{"tool_name":"Bash","tool_input":{"command":"git push -f"}}' | envhop guard`;

const DENIED = 2;
const MAX_EVENT_BYTES = 32 << 20;
/** An agent lets a call through when its hook times out, so the guard gives up first. */
const DEADLINE_SECONDS = 45;

export async function run(args: string[]): Promise<number> {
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
    process.stderr.write(`${message}\n`);
    if (!prePush) process.stdout.write(`${JSON.stringify({ hookSpecificOutput: decision })}\n`);
    return DENIED;
  }
}

async function judge(prePush: boolean): Promise<void> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    size += chunk.length;
    if (size > MAX_EVENT_BYTES) throw new Denial('the call is larger than 32 MB', 'split it into smaller ones');
    chunks.push(chunk);
  }
  const text = new TextDecoder().decode(Buffer.concat(chunks));
  const posting = readPosting();
  await (prePush ? judgePrePush(text, posting?.rules) : judgeEvent(text, posting));
}
