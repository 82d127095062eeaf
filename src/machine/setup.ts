// A setup is shell text that runs once. What it did to the environment is then given to each later command.
import { EnvhopError } from '../base/error.ts';
import { newNonce } from '../base/nonce.ts';
import { quote, withArguments } from '../base/quote.ts';
import { inertOutput } from '../base/text.ts';
import type { CommandSpec, Job } from './jobs.ts';
import type { Machine } from './machine.ts';
import { Mask } from './masking.ts';
import { isVariableName, SETUP_VARIABLE } from './sh/jobs/entry.ts';
import RUN_SETUP from './sh/jobs/login/run-setup.sh';

type Variables = Readonly<Record<string, string>>;

export interface SetupEffect {
  /** For `withSetup`. */
  readonly text: string;
  /** What could not be kept. */
  readonly problem?: string;
}

/** By kind and name, such as `variable PATH`. */
type Report = Map<string, string>;

const MINUTES = 10;
/** A variable holds at most 128 KB, and a command may have two setups. */
const MAX_EFFECT = 60_000;
const MAX_REPORT = 2 << 20;
const SHOWN_OUTPUT = 2000;

/** The variables with which a command also gets a setup's effect. Only the command's own shell acts on it. */
export const withSetup = (env: Variables, { text }: SetupEffect): Variables =>
  text ? { ...env, [SETUP_VARIABLE]: `${env[SETUP_VARIABLE] ?? ''}${text}\n` } : env;

/** Rejects with the code `failed` if the setup does. Its output is then in the message, after the first line. */
export async function runSetup(
  machine: Machine,
  setup: string,
  { masked, owner: _, ...spec }: Omit<CommandSpec, 'shellCommand' | 'argv'>,
  signal?: AbortSignal,
): Promise<SetupEffect> {
  const mark = newNonce();
  const job = await machine.startJob({ ...spec, shellCommand: withArguments(RUN_SETUP, [mark, setup]) }, signal);
  try {
    let printed = '';
    const read = async () => {
      printed = await headAndTail(job);
      return true;
    };
    const exit = await job.follow({ read, ms: MINUTES * 60_000, signal });
    const { before, output, after } = parse(printed, mark);
    if (after) return effectOf(before, after);
    const how =
      exit === undefined ? `did not end in ${MINUTES} minutes` : `ended ${exit ? `with ${exit}` : 'its shell'}`;
    const said = inertOutput(new Mask(masked).apply(Buffer.from(output)).toString());
    // The shell counts the lines of envhop's script too.
    const shown = said.replace(/^(\w*sh): (line )?\d+:/gm, '$1:').trim();
    throw new EnvhopError('failed', `it ${how}.\n${shown.slice(-SHOWN_OUTPUT)}`.trim());
  } finally {
    if (job.state.exit === undefined && !machine.failure) await job.end();
    job.release();
  }
}

async function headAndTail(job: Job): Promise<string> {
  const { bytes, total } = await job.read(0, MAX_REPORT);
  const rest =
    total > bytes.length ? [(await job.read(Math.max(bytes.length, total - MAX_REPORT), MAX_REPORT)).bytes] : [];
  return Buffer.concat([bytes, ...rest]).toString();
}

function parse(printed: string, mark: string): { before: Report; output: string; after?: Report } {
  const [early = '', ...fields] = printed.split(mark);
  const entries = fields.flatMap((key, index) => (index % 2 === 0 ? [[key, fields[index + 1] ?? ''] as const] : []));
  const middle = entries.findIndex(([key]) => key === 'output ');
  const end = entries.findIndex(([key]) => key === 'end ');
  return {
    before: new Map(entries.slice(0, middle)),
    // A sandbox that does not start speaks before the first report.
    output: entries[middle]?.[1] ?? early,
    after: middle >= 0 && end > middle ? new Map(entries.slice(middle + 1, end)) : undefined,
  };
}

function effectOf(before: Report, after: Report): SetupEffect {
  const changed = (kind: string) =>
    [...new Set([...after.keys(), ...before.keys()])]
      .filter((key) => key.startsWith(`${kind} `) && before.get(key) !== after.get(key))
      .map((key) => ({ name: key.slice(kind.length + 1), old: before.get(key), now: after.get(key) }));
  const variables = changed('variable').filter(({ name }) => isVariableName(name));
  const state = [
    ...variables.map(({ name, old, now }) =>
      now === undefined ? `unset ${name}` : `export ${name}=${wordFor(name, old, now)}`,
    ),
    ...changed('umask').map(({ now = '' }) => quote('umask', now)),
  ].join('\n');
  // A function of the login's that was only loaded by being called is there anyway.
  const definitions = changed('definition').flatMap(({ old, now }) =>
    now && !old?.includes('envhop_load') ? now : [],
  );
  const all = [state, ...(definitions.length > 0 ? ['shopt -s extglob expand_aliases', ...definitions] : [])].join(
    '\n',
  );
  if (Buffer.byteLength(all) <= MAX_EFFECT) return { text: all };
  if (Buffer.byteLength(state) > MAX_EFFECT) throw new EnvhopError('failed', 'its variables come to over 60 kB.');
  return { text: state, problem: "The setup's functions come to over 60 kB, so commands get only its variables." };
}

/** What was added around PATH is added around each command's own, which may have the agent's programs too. */
function wordFor(name: string, old: string | undefined, now: string): string {
  const at = name === 'PATH' && old ? `:${now}:`.indexOf(`:${old}:`) : -1;
  return old && at >= 0 ? `${quote(now.slice(0, at))}"$PATH"${quote(now.slice(at + old.length))}` : quote(now);
}
