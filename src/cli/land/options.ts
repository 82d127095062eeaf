import { visibleLine } from '../../base/visible.ts';
import { parseBrief } from '../../workers/formats/brief.ts';
import { readMessage } from '../../workers/formats/message.ts';
import { PROFILE, SHA } from '../../workers/formats/names.ts';
import { isWebAddress } from '../../workers/formats/ready-line.ts';
import { asUsage, UsageError } from '../usage.ts';

export interface Flags {
  readonly all?: true;
  readonly brief?: string;
  readonly ready?: string;
  readonly pr?: string;
  readonly fence?: string[];
  readonly approve?: string[];
  readonly verify?: string[];
  readonly rewritten?: string;
  readonly ignoreQuestions?: true;
  readonly sendBack?: true;
  readonly deleteBranch?: true;
  readonly check?: true;
  readonly json?: true;
}

export type Options = ReturnType<typeof readOptions>;

export function readOptions(profile: string | undefined, flags: Flags) {
  refuseWrongForm(profile, flags);
  const { brief, pr, rewritten, fence = [], approve: approved = [], verify: [verify, ...more] = [] } = flags;
  if (pr !== undefined && pr !== 'auto' && !isWebAddress(pr)) throw new UsageError('--pr takes a URL, or auto.');
  // An unset variable in a script must not pass for a check that passed.
  if (verify?.trim() === '' || more.length > 0)
    throw new UsageError('--verify takes one command. Join several with &&.');
  if (fence.includes('')) throw new UsageError('--fence needs a pattern.');
  if (approved.includes('')) throw new UsageError('--approve needs a path.');
  if (rewritten !== undefined && (!SHA.test(rewritten) || !verify)) {
    throw new UsageError("--rewritten takes a whole sha, and needs --verify: the worker's check ran on other commits.");
  }
  const parsed = brief === undefined ? undefined : asUsage(() => parseBrief(readMessage(brief)));
  return { ...flags, profile, brief: parsed, fence, approved, verify, rewritten, checkOnly: flags.check ?? false };
}

function refuseWrongForm(profile: string | undefined, flags: Flags): void {
  const { all, brief, ready, pr, rewritten, approve, ignoreQuestions, check, sendBack, deleteBranch } = flags;
  if ([profile, all, brief].filter((given) => given !== undefined).length !== 1) {
    throw new UsageError('Give one of a profile, --all, or --brief with --ready. See `envhop land --help`.');
  }
  if (profile !== undefined && !PROFILE.test(profile))
    throw new UsageError(`"${visibleLine(profile, 80)}" is not a profile. \`envhop worker status\` lists them.`);
  if (brief !== undefined && ready === undefined)
    throw new UsageError("--brief needs --ready, the worker's last line.");
  if (all && [ready, pr, rewritten, approve, ignoreQuestions].some((given) => given !== undefined)) {
    throw new UsageError('--ready, --pr, --rewritten, --approve and --ignore-questions are for one epic, not --all.');
  }
  if (sendBack && brief !== undefined) throw new UsageError('--send-back needs a profile, or --all.');
  if (check && deleteBranch) throw new UsageError('--check lands nothing, so it cannot go with --delete-branch.');
}
