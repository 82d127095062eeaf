// A program on a terminal, joined to streams. It is resized and signalled in the target, so no hop has to pass those on.
import { EnvhopError } from '../../../base/error.ts';
import { newNonce } from '../../../base/nonce.ts';
import { tailOf } from '../../../base/reader.ts';
import { scriptArgv } from '../../../base/script.ts';
import { lastLine } from '../../../base/text.ts';
import type { Link } from '../../../link/link.ts';
import type { Process, TerminalCommand, TerminalOptions, TerminalProcess } from '../../programs.ts';
import { carrierArgv, findCarrier } from './carrier.ts';
import ENTER from './enter.sh';
import RESIZE from './resize.sh';
import SIGNAL from './signal.sh';

interface Steps {
  prepare(argv: readonly string[], from: Link): Promise<TerminalCommand>;
  spawn(link: Link, argv: readonly string[]): Promise<Process>;
}

const MAX_NOISE = 1 << 20;
const MAX_REPORT = 256;

export async function spawnOnTerminal(
  link: Link,
  argv: readonly string[],
  options: TerminalOptions,
  { prepare, spawn }: Steps,
): Promise<TerminalProcess> {
  const [carrier, mark] = [await findCarrier(link), newNonce()];
  const inside = scriptArgv(ENTER, mark, options.type, `${options.rows}`, `${options.columns}`, ...argv);
  const prepared = await prepare(inside, carrier.link);
  const outer = await spawn(carrier.link, carrierArgv(carrier, prepared.argv, options));
  const { pid, path } = await readReport(link, outer, mark).catch((error) => {
    outer.destroy();
    throw error;
  });
  const kill = async (signal: NodeJS.Signals) => void (await link.run(SIGNAL, [signal.slice('SIG'.length), pid]));
  return {
    ...outer,
    status: outer.status.then(async (status) => (await prepared.status()) ?? status),
    kill,
    // A container's shell outlives its client.
    hangUp: async () => void (await Promise.all([kill('SIGHUP'), outer.kill('SIGTERM')])),
    resize: async ({ rows, columns }) => void (await link.run(RESIZE, [path, `${rows}`, `${columns}`])),
  };
}

async function readReport({ target }: Link, { stdout, stderr }: Process, mark: string) {
  const report = (await stdout.until(mark, MAX_NOISE)) && (await stdout.until('\n', MAX_REPORT));
  const [, pid, path = ''] = /^([1-9]\d*) ([^\r]*)/.exec(`${report}`) ?? [];
  if (pid) return { pid, path };
  const cause = report ? 'its answer made no sense' : lastLine(stdout.heldText + (await tailOf(stderr)));
  throw new EnvhopError('failed', `Cannot open a terminal in ${target.id}: ${cause || 'it failed without a word'}`);
}
