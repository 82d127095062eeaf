// Packs a bounded part of the local history for a copy.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createWriteStream, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { EnvhopError, hasCode } from '../../base/error.ts';
import { tailOf } from '../../base/reader.ts';
import { lastLine, megabytes } from '../../base/text.ts';
import { dropError } from '../../base/trace.ts';
import { atMost } from '../../machine/repositories.ts';
import { gitEnvironment } from '../git.ts';
import { type LocalRepository, NO_HOOKS } from './local-repository.ts';

/** The first that fits is sent. */
const DEPTHS = [
  { commits: 200, maxBytes: 100e6 },
  { commits: 20, maxBytes: 100e6 },
  { commits: 1, maxBytes: 1e9 },
];

export interface Pack {
  readonly file: string;
  /** Commits in it whose parents are left out. */
  readonly shallow: readonly string[];
}

/** What the copy has: these commits, with their history down to the shallow ones. */
interface Known {
  readonly commits: readonly string[];
  readonly shallow: readonly string[];
}

/** Writes into `folder`. Returns `undefined` if the copy has that commit. */
export async function packHistory(
  local: LocalRepository,
  commit: string,
  known: Known,
  folder: string,
): Promise<Pack | undefined> {
  const [file, shallowFile] = [join(folder, 'pack'), join(folder, 'shallow')];
  const ownFile = await local.pathOf('shallow');
  const own = existsSync(ownFile) ? readFileSync(ownFile, 'latin1').split('\n').filter(Boolean) : [];
  const given = new Set([...own, ...(await local.commitsAmong(known.shallow))]);
  const cutAt = (commits: Iterable<string>) => {
    writeFileSync(shallowFile, [...commits].map((one) => `${one}\n`).join(''));
    return local.with({ GIT_SHALLOW_FILE: shallowFile });
  };
  const range = [commit, ...(await local.commitsAmong(known.commits)).map((one) => `^${one}`)];
  let tried = 0;
  for (const { commits, maxBytes } of DEPTHS) {
    const args = ['rev-list', '--stdin', '--parents', '--date-order', `--max-count=${commits}`];
    const rows = (await cutAt(given).lines(args, range)).map((line) => line.split(' '));
    if (rows.length === 0) return undefined;
    if (rows.length === tried && commits > 1) continue;
    tried = rows.length;
    const shallow = edgesOf(rows, commits, given);
    const cut = cutAt([...given, ...shallow]);
    // A partial clone lacks old files. With a sparse checkout it lacks some of today's too, and then so does the copy.
    if (commits > 1 && (await lacksObjects(cut, range))) continue;
    try {
      await writePack(cut, range, file, maxBytes);
      return { file, shallow };
    } catch (error) {
      if (!hasCode(error, 'over-limit')) throw error;
    }
  }
  throw new EnvhopError('over-limit', `The files of this commit take over ${megabytes(DEPTHS.at(-1)?.maxBytes ?? 0)}.`);
}

/**
 * Each row is a commit and its parents, newest first. git can only cut all of a commit's parents, so where the list was
 * cut short, the parents of the last ones come along, and a recent merge of an old branch hides nothing.
 */
function edgesOf(rows: readonly string[][], limit: number, given: ReadonlySet<string>): string[] {
  const isCutShort = rows.length === limit;
  const inner = isCutShort ? rows.slice(0, -1) : rows;
  const listed = new Set(inner.map(([commit = '']) => commit));
  const beyond = isCutShort ? [rows.at(-1)?.[0] ?? '', ...inner.flat()].filter((commit) => !listed.has(commit)) : [];
  const roots = new Set(rows.filter((row) => row.length === 1).flat());
  return [...new Set([...listed, ...beyond])].filter(
    (commit) => given.has(commit) || (!listed.has(commit) && !roots.has(commit)),
  );
}

async function lacksObjects(local: LocalRepository, range: readonly string[]): Promise<boolean> {
  const lines = await local.lines(['rev-list', '--stdin', '--objects', '--quiet', '--missing=print'], range);
  return lines.some((line) => line.startsWith('?'));
}

async function writePack(local: LocalRepository, range: readonly string[], file: string, maxBytes: number) {
  const { root: cwd, signal } = local;
  const args = ['pack-objects', '--quiet', '--revs', '--delta-base-offset', '--missing=allow-any', '--stdout'];
  const child = spawn('git', [...NO_HOOKS, ...args], { cwd, signal, env: { ...gitEnvironment(), ...local.env } });
  child.stdin.on('error', dropError('writing to git')).end(`${range.join('\n')}\n`);
  try {
    const written = pipeline(atMost(maxBytes, child.stdout), createWriteStream(file));
    const [[status], words] = await Promise.all([once(child, 'close'), tailOf(child.stderr), written]);
    if (status !== 0) throw new EnvhopError('failed', `git failed in ${cwd}: ${lastLine(words)}`);
  } finally {
    child.kill();
  }
}
