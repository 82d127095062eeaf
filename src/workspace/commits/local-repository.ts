// The project's own repository. No command here runs a hook or reaches the network.
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { EnvhopError } from '../../base/error.ts';
import { type Head, OBJECT_ID, OPERATIONS } from '../../machine/repositories.ts';
import { git } from '../git.ts';
import { toText } from '../paths.ts';

export const NO_HOOKS = ['-c', 'core.hooksPath=/dev/null', '-c', 'core.fsmonitor='];
/** A partial clone would ask its remote for any object that a target names. */
const OFFLINE = { GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: 'none', GIT_NO_REPLACE_OBJECTS: '1' };
/** A few small objects can describe more folders than git could ever walk. */
const MAX_MINUTES = 5;

export class LocalRepository {
  constructor(
    readonly root: string,
    readonly signal: AbortSignal = new AbortController().signal,
    readonly env: Readonly<Record<string, string>> = OFFLINE,
  ) {}

  with(env: Readonly<Record<string, string>>): LocalRepository {
    return new LocalRepository(this.root, this.signal, { ...this.env, ...env });
  }

  /** Input and output have a character for each byte. */
  async run(args: readonly string[], input = '', accepts: readonly number[] = []): Promise<string> {
    const late = new AbortController();
    const giveUp = () => late.abort(new EnvhopError('over-limit', `git ${args[0]} took over ${MAX_MINUTES} minutes.`));
    const timer = setTimeout(giveUp, MAX_MINUTES * 60_000);
    const signal = AbortSignal.any([this.signal, late.signal]);
    const options = { input: Buffer.from(input, 'latin1'), accepts, env: this.env, signal };
    return git(this.root, [...NO_HOOKS, ...args], options).finally(() => clearTimeout(timer));
  }

  /** `input` is given as lines too. Exit code 1 is an answer, with no lines. */
  async lines(args: readonly string[], input: readonly string[] = []): Promise<string[]> {
    const output = await this.run(args, input.map((line) => `${line}\n`).join(''), [1]);
    return toText(output).split('\n').filter(Boolean);
  }

  async head(): Promise<Head> {
    const [commit, ref] = await this.lines(['rev-parse', '--revs-only', 'HEAD', '--symbolic-full-name', 'HEAD']);
    if (commit && ref && OBJECT_ID.test(commit)) return { ref, commit };
    const [branch = 'HEAD'] = await this.lines(['symbolic-ref', '--quiet', 'HEAD']);
    return { ref: branch, commit: await this.commitOf(branch) };
  }

  async commitOf(ref: string): Promise<string | null> {
    return (await this.lines(['rev-parse', '--quiet', '--verify', ref]))[0] ?? null;
  }

  /** Where a file of git's own is, also from a linked worktree. */
  async pathOf(name: string): Promise<string> {
    return resolve(this.root, toText(await this.run(['rev-parse', '--git-path', name])).replace(/\n$/, ''));
  }

  /** Such as `merge`, while one is in progress. */
  async operation(): Promise<string | undefined> {
    const folder = join(await this.pathOf('HEAD'), '..');
    return [...OPERATIONS].find(([sign]) => existsSync(join(folder, sign)))?.[1];
  }

  /** Those of the ids that are commits here. */
  async commitsAmong(ids: Iterable<string | null>): Promise<string[]> {
    const asked = [...new Set(ids)].flatMap((id) => id ?? []);
    const answers = await this.lines(['cat-file', '--batch-check'], asked);
    return asked.filter((id, index) => answers[index]?.startsWith(`${id} commit `));
  }

  /** The time before the first commit comes before any commit. */
  async isAncestor(older: string | null, newer: string | null): Promise<boolean> {
    if (older === null || older === newer) return true;
    if (newer === null || (await this.commitsAmong([older, newer])).length < 2) return false;
    return (await this.lines(['rev-list', '--max-count=1', older, `^${newer}`, '--'])).length === 0;
  }

  /** Fails unless the ref is at `from`. `null` stands for no such ref. */
  async moveRef(ref: string, from: string | null, to: string | null, reason: string): Promise<void> {
    const change = to === null ? ['-d', ref] : [ref, to];
    await this.run(['update-ref', '--no-deref', '-m', reason, ...change, from ?? '']);
  }

  /** The branches that this worktree or another is on. */
  async checkedOut(): Promise<Set<string>> {
    const lines = await this.lines(['worktree', 'list', '--porcelain']);
    return new Set(lines.flatMap((line) => /^branch (.*)/.exec(line)?.[1] ?? []));
  }

  async blob(id: string): Promise<Buffer> {
    return Buffer.from(await this.run(['cat-file', 'blob', id]), 'latin1');
  }

  async sizeOf(id: string): Promise<number> {
    return Number(await this.run(['cat-file', '-s', id]));
  }
}

export const branchName = (ref: string): string => ref.replace(/^refs\/heads\//, '');
