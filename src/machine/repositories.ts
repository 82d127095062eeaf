// The git repository of a workspace's copy. Nothing here checks a file out.
import { createReadStream, createWriteStream } from 'node:fs';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { EnvhopError } from '../base/error.ts';
import { tailOf } from '../base/reader.ts';
import type { Script } from '../base/script.ts';
import { lastLine, megabytes } from '../base/text.ts';
import { dropError } from '../base/trace.ts';
import type { Machine } from './machine.ts';
import CREATE from './sh/repository/create.sh';
import LOOK from './sh/repository/look.sh';
import MOVE_HEAD from './sh/repository/move-head.sh';
import PACK from './sh/repository/pack.sh';
import SKIP from './sh/repository/skip.sh';

export const MAX_BRANCHES = 100;
const MAX_SHALLOW = 10_000;
const MAX_REF = 1000;

export const OBJECT_ID = /^(?!0+$)([0-9a-f]{40}|[0-9a-f]{64})$/;

export interface Head {
  /** `refs/heads/NAME`, or `HEAD` if it is detached. */
  readonly ref: string;
  /** A branch has none before its first commit. */
  readonly commit: string | null;
}

export interface Repository {
  readonly kind: 'present';
  /** Only a repository that envhop made has one. */
  readonly id: string | undefined;
  /** Such as `merge`, while one is in progress. */
  readonly operation: string | undefined;
  readonly head: Head;
  /** The commit of each of the newest branches. The names are as the target gave them. */
  readonly branches: ReadonlyMap<string, string>;
  /** Commits whose parents it lacks. */
  readonly shallow: readonly string[];
}

export type Look = Repository | { kind: 'no-git' } | { kind: 'absent' } | { kind: 'unusable'; reason: string };

/** What a file in git's folder shows to be in progress. */
export const OPERATIONS: ReadonlyMap<string, string> = new Map([
  ['rebase-merge', 'rebase'],
  ['rebase-apply', 'rebase'],
  ['MERGE_HEAD', 'merge'],
  ['CHERRY_PICK_HEAD', 'cherry-pick'],
  ['REVERT_HEAD', 'revert'],
  ['BISECT_LOG', 'bisect'],
]);

export interface HeadMove {
  readonly id: string;
  readonly to: Head;
  /** A branch that is already past that commit stays where it is. */
  readonly isForward: boolean;
  /** Commits that were not made there, and so need no keeping. */
  readonly shared: readonly string[];
  /** A file here with the objects that the copy lacks, and the commits in it whose parents are left out. */
  readonly pack: { readonly file: string; readonly shallow: readonly string[] } | undefined;
}

export interface Moved {
  /** What is in progress there, so that nothing moved. */
  readonly operation: string | undefined;
  readonly isAhead: boolean;
  /** New branches there, for commits that would have been left behind. */
  readonly kept: ReadonlyMap<string, string>;
}

export class CopyRepository {
  constructor(
    private readonly machine: Machine,
    private readonly folder: string,
    private readonly signal: AbortSignal,
  ) {}

  /** One round trip. */
  async look(): Promise<Look> {
    const { stdout, stderr } = await this.machine.run({ script: LOOK, args: [this.folder, String(MAX_BRANCHES)] });
    const parts = stdout.toString().split('\0', 9);
    const [kind, id = '', sign = '', ref, commit, branches = '', shallow = '', end] = parts.map((part) => part.trim());
    if (kind === 'no-git' || kind === 'absent') return { kind };
    const isHead = (!commit || OBJECT_ID.test(commit)) && (ref ? ref.length <= MAX_REF : commit);
    if (kind !== 'present' || end !== 'end' || !isHead) return { kind: 'unusable', reason: reasonIn(stderr) };
    return {
      kind,
      id: /^\w{1,32}$/.test(id) ? id : undefined,
      operation: OPERATIONS.get(sign),
      head: { ref: ref || 'HEAD', commit: commit || null },
      branches: refsIn(branches.split('\n', MAX_BRANCHES)),
      shallow: shallow.split('\n', MAX_SHALLOW).filter((line) => OBJECT_ID.test(line)),
    };
  }

  /** The folder is made if need be. One that holds files of another repository gets none of its own. */
  async create(id: string, format: string, author: { name: string; email: string }) {
    const args = [this.folder, id, format, author.name, author.email];
    const { stdout, stderr } = await this.machine.run({ script: CREATE, args });
    const answer = stdout.toString().trim();
    if (answer === 'made' || answer === 'in-clone' || answer === 'old-git') return answer;
    throw this.#failed(stderr);
  }

  async moveHead({ id, to, isForward, shared, pack }: HeadMove): Promise<Moved> {
    const lists = [shared.join(' '), pack?.shallow.join(' ') ?? ''];
    const args = [id, to.ref, to.commit ?? '', isForward ? 'forward' : '', ...lists, pack ? 'pack' : ''];
    const pieces: Buffer[] = [];
    await this.#stream(MOVE_HEAD, args, pack ? createReadStream(pack.file) : [], 1e6, async (output) => {
      for await (const piece of output) pieces.push(piece);
    });
    const lines = Buffer.concat(pieces).toString().trim().split('\n');
    const [, outcome, sign = ''] = /^(moved|ahead|busy) ?(.*)$/.exec(lines.pop() ?? '') ?? [];
    if (!outcome || (outcome === 'busy' && !OPERATIONS.has(sign))) throw this.#failed('');
    const kept = refsIn(lines.slice(0, 2).map((line) => line.replace(/^kept /, '')));
    return { operation: OPERATIONS.get(sign), isAhead: outcome === 'ahead', kept };
  }

  /** Names all the tracked files that the copy lacks on purpose, with a character for each byte. */
  async skip(paths: readonly string[]): Promise<void> {
    const input = Buffer.from(paths.map((path) => `${path}\0`).join(''), 'latin1');
    const command = { script: SKIP, args: [this.folder] };
    const { status, stderr } = await this.machine.runLong(command, { input, signal: this.signal });
    if (status !== 0) throw this.#failed(stderr);
  }

  /** Writes a pack of a commit and its history, up to the `known` ones, into a file here. Its content is not checked. */
  async savePack(commit: string, known: readonly string[], file: string, maxBytes: number): Promise<void> {
    const input = known.map((one) => `${one}\n`);
    await this.#stream(PACK, [commit], input, maxBytes, (output) => pipeline(output, createWriteStream(file)));
  }

  async #stream(
    script: Script,
    args: readonly string[],
    input: Readable | readonly string[],
    maxBytes: number,
    read: (output: AsyncIterable<Buffer>) => Promise<void>,
  ): Promise<void> {
    this.signal.throwIfAborted();
    const child = await this.machine.spawn({ script, args: [this.folder, ...args] });
    const words = tailOf(child.stderr).catch(dropError('reading what git said'));
    // When the script stops reading, its own words say why.
    pipeline(input, child.stdin).catch(dropError('writing to git in a target'));
    this.signal.addEventListener('abort', child.destroy);
    try {
      await read(atMost(maxBytes, child.stdout.rest()));
      if ((await child.status) !== 0) throw this.#failed((await words) ?? '');
    } finally {
      this.signal.removeEventListener('abort', child.destroy);
      child.destroy();
      this.signal.throwIfAborted();
    }
  }

  #failed(stderr: string): EnvhopError {
    return new EnvhopError('failed', `git failed in ${this.machine.target.id}: ${reasonIn(stderr)}.`);
  }
}

export async function* atMost(maxBytes: number, pieces: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let size = 0;
  for await (const piece of pieces) {
    size += piece.length;
    if (size > maxBytes) throw new EnvhopError('over-limit', `They take over ${megabytes(maxBytes)}.`);
    yield piece;
  }
}

function refsIn(lines: readonly string[]): Map<string, string> {
  const pairs = lines.flatMap((line) => {
    const [commit = '', ref = ''] = line.split(' ');
    const isBranch = OBJECT_ID.test(commit) && ref.startsWith('refs/heads/') && ref.length <= MAX_REF;
    return isBranch ? [[ref, commit] as const] : [];
  });
  return new Map(pairs);
}

/** git says what is wrong first, and gives advice after that. */
const reasonIn = (stderr: string): string =>
  lastLine(/^(?:fatal|error): (.*)/m.exec(stderr)?.[1] ?? stderr).replace(/\.$/, '') || 'its reply made no sense';
