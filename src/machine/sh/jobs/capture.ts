// Captures what the account's start-up files set up, and falls back to less where they are slow or never finish.
import { posix } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { scriptArgv } from '../../../base/script.ts';
import { plainLine } from '../../../base/text.ts';
import { dropError } from '../../../base/trace.ts';
import type { Target } from '../../../hops/target.ts';
import type { Job } from '../../jobs.ts';
import { isVariableName, type Login } from './entry.ts';
import CALL_FISH from './login/call.fish' with { type: 'text' };
import CALL from './login/call.sh';
import CALL_ZSH from './login/call.zsh' with { type: 'text' };
import CALL_FUNCTION from './login/call-function.sh';
import CAPTURE from './login/capture.sh';
import END_DEFINITIONS from './login/end-definitions.sh';
import LOAD_FUNCTION from './login/load-function.sh';
import REPORT_CALL from './login/report-call.sh';
import SAVE_FISH from './login/save.fish' with { type: 'text' };
import SAVE from './login/save.sh';
import SAVE_ZSH from './login/save.zsh' with { type: 'text' };
import SAVE_BASH from './login/save-bash.sh';
import SAVE_VARIABLES from './login/save-variables.sh';

/** Commands wait this long for all the start-up files, and then for the login files alone. */
const PATIENCE_MS = 20_000;
const LOGIN_FILES_MS = 10_000;
/** Files that finish later than that still serve the commands after them. */
const GIVE_UP_MS = 300_000;
const MAX_REPORT = 1 << 18;
const NO_ROOM = 2;

const FILES = Object.entries({
  'save.sh': SAVE.text,
  'save.bash': SAVE_BASH.text,
  'save.zsh': SAVE_ZSH,
  'save.fish': SAVE_FISH,
  'save-variables.sh': SAVE_VARIABLES.text,
  'load-function.bash': LOAD_FUNCTION.text,
  'end-definitions.sh': END_DEFINITIONS.text,
  'call-function.sh': CALL_FUNCTION.text,
  'call.sh': CALL.text,
  'call.zsh': CALL_ZSH,
  'call.fish': CALL_FISH,
  'report-call.sh': REPORT_CALL.text,
}).flat();

type Mode = 'interactive' | 'multiplexed' | 'login';

export interface Capturer {
  readonly target: Target;
  readonly signal: AbortSignal;
  /** Starts a job with no login. `argvIn` gets the job's folder. */
  start(argvIn: (folder: string) => string[]): Promise<Job>;
  /** Takes a whole environment that came after commands had stopped waiting for it. */
  onLate(login: Login): void;
}

export async function captureLogin(capturer: Capturer): Promise<Login> {
  const whole = attempt(capturer, 'interactive', GIVE_UP_MS).then((first) =>
    first.folder || first.isUnfinished ? first : attempt(capturer, 'multiplexed', GIVE_UP_MS),
  );
  const inTime = await Promise.race([whole, sleep(PATIENCE_MS, undefined, { ref: false })]);
  if (inTime?.folder) return inTime;

  const partial = attempt(capturer, 'login', LOGIN_FILES_MS).then((login) => ({
    ...login,
    problem: explainFallback(login, inTime === undefined),
  }));
  const best = whole.then((login) => (login.folder ? login : partial));
  const first = await Promise.race([best, partial]);
  best.then((login) => login === first || capturer.onLate(login)).catch(dropError('capturing the login environment'));
  return first;
}

function explainFallback({ folder, isFull }: Attempt, isSlow: boolean): string {
  if (isFull) return "There was no room to save what the account's start-up files set up, so commands lack it.";
  const effect = folder ? 'commands have only what the login files set up' : 'commands lack all that they set up';
  if (isSlow)
    return `The account's start-up files did not finish within ${PATIENCE_MS / 1000} s. Until they do, ${effect}.`;
  const advice = 'Have them do that only on a terminal, as `[ -t 0 ]` tells.';
  return `The account's start-up files exit or start another program, such as tmux, so ${effect}. ${advice}`;
}

interface Attempt extends Login {
  readonly isUnfinished: boolean;
  readonly isFull: boolean;
}

async function attempt({ target, signal, start }: Capturer, mode: Mode, ms: number): Promise<Attempt> {
  const folderOf = (job: string) => `${posix.dirname(job)}/login.${posix.basename(job)}`;
  const job = await start((folder) => scriptArgv(CAPTURE, folderOf(folder), mode, placeOf(target), ...FILES));
  try {
    await job.wait(ms, signal);
    const { exit } = job.state;
    if (exit === undefined) await job.end();
    const report = parseReport((await job.read(0, MAX_REPORT)).bytes.toString());
    const folder = exit === 0 ? folderOf(job.folder) : '';
    const spool = posix.dirname(job.folder);
    return { ...report, spool, folder, isUnfinished: exit === undefined, isFull: exit === NO_ROOM };
  } finally {
    job.release();
  }
}

function placeOf({ hops }: Target): string {
  const hop = hops.at(-1);
  if (!hop) return process.env.TERM ? 'terminal' : 'account';
  if (hop.connections) return 'account';
  return hop.entersAccount ? 'other' : 'container';
}

function parseReport(text: string): Pick<Login, 'variableNames' | 'traits' | 'problem'> {
  const lines = text.split('\n').map((line) => line.split(' '));
  const wordsAfter = (first: string) => lines.flatMap(([word, ...rest]) => (word === first ? rest : []));
  const traits = wordsAfter('has');
  const shell = plainLine(wordsAfter('shell').join(' '), 40) || 'sh';
  const lacks = traits.includes('unknown-shell')
    ? `envhop cannot read the start-up files of ${shell}, so commands have only what .profile sets up.`
    : traits.includes('unsaved-definitions')
      ? `Commands have the variables of the account's start-up files, but not their functions and aliases, which ${shell} cannot hand on.`
      : undefined;
  return { variableNames: [...new Set(wordsAfter('names').filter(isVariableName))], traits, problem: lacks };
}
