// Whether a Linux target can make Codex's sandbox depends only on whether `bwrap` runs there.
import { readFile } from 'node:fs/promises';
import { finish } from '../../../link/stream.ts';
import type { Machine } from '../../../machine/machine.ts';
import { firstSentence } from './sandbox-probe.ts';
import { StepError } from './senders.ts';

const TRY = '"$bwrap" --unshare-user --unshare-pid --unshare-net --ro-bind / / --dev /dev sh -c : </dev/null';

const CANNOT_WRITE = 99;

const SEND = `umask 077; bwrap=$1/bwrap.$$
trap 'rm -f "$bwrap"; rmdir "$1" 2>/dev/null' EXIT
mkdir -p "$1" && cat >"$bwrap" && chmod 700 "$bwrap" || exit ${CANNOT_WRITE}
${TRY}`;

/** Codex prefers the target's own, which on Ubuntu is the only one that AppArmor lets work. */
export const hasWorkingBwrap = async (machine: Machine): Promise<boolean> =>
  (await machine.link.run(`bwrap=bwrap; ${TRY}`)).status === 0;

export const probeInstalledBwrap = async (machine: Machine, path: string): Promise<string | undefined> =>
  problemIn(await machine.link.run(`bwrap=$1; ${TRY}`, [path]));

export async function probeSentBwrap(machine: Machine, file: string, folder: string): Promise<string | undefined> {
  const [stream, bytes] = await Promise.all([machine.link.stream(SEND, [folder]), readFile(file)]);
  stream.stdin.end(bytes);
  const result = await finish(stream).finally(stream.destroy);
  if (result.status === CANNOT_WRITE) throw new StepError(firstSentence(result.stderr));
  return problemIn(result);
}

const problemIn = ({ status, stderr }: { status: number; stderr: string }): string | undefined =>
  status === 0 ? undefined : firstSentence(stderr) || `exit ${status}`;
