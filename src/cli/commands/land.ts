import { EnvhopError } from '../../base/error.ts';
import { visibleLines } from '../../base/visible.ts';
import { BUSY, BusyError } from '../../workers/busy.ts';
import { type Brief, parseBrief } from '../../workers/formats/brief.ts';
import { readMessage } from '../../workers/formats/message.ts';
import { SHA } from '../../workers/formats/names.ts';
import { isWebAddress, parseReadyLine } from '../../workers/formats/ready-line.ts';
import { land } from '../../workers/landing/land.ts';
import { reason, refused, type Verdict } from '../../workers/landing/verdict.ts';
import { findProject } from '../../workers/project.ts';
import { cloudWorkerOf } from '../../workers/state/roster.ts';
import { colors } from '../colors.ts';
import { type Command, repeatable } from '../command.ts';
import { printJsonLine, warn } from '../print.ts';
import { untilSignal } from '../signals.ts';
import { asUsage, UsageError } from '../usage.ts';

interface Options {
  readonly brief: string;
  readonly ready: string;
  readonly pr?: string;
  readonly fence?: string[];
  readonly verify?: string[];
  readonly rewritten?: string;
  readonly check?: true;
  readonly json?: true;
}

export function declare(command: Command): void {
  command
    .description(
      "Checks a worker's finished epic: its head, handoff, run file, scope and fence. Then merges that sha in a " +
        'throwaway checkout, and pushes the merge to the integration branch, never by force. Your checkout stays as ' +
        'it is.\n\nExit codes: 0 landed, or landable with --check; 1 refused; 2 wrong usage; 3 already landed; ' +
        '4 git or gh failed; 75 another tool holds the landing lock.',
    )
    .usage("--brief <file> --ready 'EPIC <id> READY <sha> <url|pending>' [options]")
    .requiredOption('--brief <file>', 'The brief that the worker was given, which names the branch and the scope')
    .requiredOption('--ready <line>', "The worker's last line")
    .option('--pr <url>', "Read this pull request through gh; auto finds it by the epic's id in its title")
    .option('--fence <glob>', 'Refuse changes here, even in scope; repeatable. Quote each pattern', repeatable)
    .option('--verify <script>', 'Run this on the merge under sh -c, once all else has passed', repeatable)
    .option('--rewritten <sha>', 'Land the pull request at this sha, as a service rewrote it; needs --verify')
    .option('--check', 'Do everything but push')
    .option('--json', 'Print {status, reasons: [{code, message}]}')
    .examples(
      `envhop land --brief app-12.md --ready "$(envhop worker brief api app-12.md | tail -1)" --verify 'make check'`,
    )
    .runs(run);
}

const EXIT = { landed: 0, landable: 0, refused: 1, 'already-landed': 3 };
const FAILED = 4;

async function run(given: Options): Promise<number> {
  const options = readOptions(given);
  try {
    return await untilSignal(async (stop) => {
      const verdict = await decide(options, stop);
      if (options.json) printJsonLine(verdict);
      else console.log(describe(verdict, options.brief));
      return EXIT[verdict.status];
    });
  } catch (error) {
    if (!(error instanceof EnvhopError)) throw error;
    const { message } = error;
    warn(message);
    if (options.json) printJsonLine({ status: 'error', reasons: [{ code: 'error', message }] });
    return error instanceof BusyError ? BUSY : FAILED;
  }
}

function readOptions(given: Options) {
  const { brief, ready, pr, rewritten, fence = [], verify: [verify, ...more] = [] } = given;
  if (pr !== undefined && pr !== 'auto' && !isWebAddress(pr)) throw new UsageError('--pr takes a URL, or auto.');
  // An unset variable in a script must not pass for a check that passed.
  if (verify?.trim() === '' || more.length > 0)
    throw new UsageError('--verify takes one command. Join several with &&.');
  if (fence.includes('')) throw new UsageError('--fence needs a pattern.');
  if (rewritten !== undefined && (!SHA.test(rewritten) || !verify)) {
    throw new UsageError("--rewritten takes a whole sha, and needs --verify: the worker's check ran on other commits.");
  }
  return { ...given, brief: asUsage(() => parseBrief(readMessage(brief))), line: ready, fence, verify };
}

async function decide(options: ReturnType<typeof readOptions>, stop: AbortSignal): Promise<Verdict> {
  const { brief, line, pr, fence, verify, rewritten, check = false } = options;
  const ready = parseReadyLine(line, brief.epic);
  if ('problem' in ready) return refused([reason('ready-line', ready.problem)]);
  const project = await findProject();
  const cloud = cloudWorkerOf(project, brief.epic);
  return land(project, {
    brief,
    ready: { ...ready, pullRequest: pr ?? ready.pullRequest ?? (cloud && 'auto') },
    rewritten,
    fence,
    verify,
    checkOnly: check,
    stop,
    tell: warn,
    onPullRequest: async ({ url, headRefName }) =>
      cloud?.noteTask(brief.epic, { branch: headRefName, pullRequest: url }),
  });
}

function describe({ status, reasons, merge }: Verdict, { epic }: Brief): string {
  const colour = status === 'refused' ? colors.red : colors.green;
  const title = `${colour(status)}: ${epic}${merge ? ` as ${merge}` : ''}`;
  return [title, ...reasons.map(({ code, message }) => `  ${colors.bold(code)}: ${visibleLines(message)}`)].join('\n');
}
