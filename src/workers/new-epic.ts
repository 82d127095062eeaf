// The names and the scope that `envhop worker run` works out.
import { existsSync, statSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { EnvhopError } from '../base/error.ts';
import { plainLine } from '../base/text.ts';
import type { Coordinator } from './coordinator.ts';
import { Origin } from './origin.ts';
import { listWorkers } from './state/roster.ts';

const MAX_SLUG = 32;
const MAX_SCOPE = 1000;

/** The first words of a task, for a branch name. */
export function slugOf(task: string): string {
  const plain = task.slice(0, 1000).normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  const words = (plain.match(/[a-z0-9]+/g) ?? ['task']).join('-');
  return words.length <= MAX_SLUG
    ? words
    : words
        .slice(0, MAX_SLUG + 1)
        .replace(/-[^-]*$/, '')
        .slice(0, MAX_SLUG);
}

/** Such as `api-3`: one past the highest that a branch, a landed handoff or another worker has. */
export async function nextEpic({ project, rules }: Coordinator, profile: string): Promise<string> {
  const { git } = project;
  const origin = new Origin(git);
  const hasOrigin = (await origin.url()) !== undefined;
  const base = `refs/heads/${rules.integrationBranch}`;
  const head = await (hasOrigin ? origin.fetch(base) : git.commit(base));
  const stem = profile.replaceAll('-', '');
  const branches = `refs/heads/${rules.branchPrefix}${stem}-*`;
  const lists = await Promise.all([
    git.must('for-each-ref', '--format=%(refname)', branches),
    hasOrigin ? git.must('ls-remote', 'origin', branches) : '',
    head ? git.must('ls-tree', '--name-only', head, 'handoff/') : '',
  ]);
  const names = [
    ...lists.flatMap((list) => list.split('\n').map((line) => line.split(`refs/heads/${rules.branchPrefix}`).at(-1))),
    ...listWorkers(project, () => {}).flatMap(({ epic, record }) => [epic, ...Object.keys(record.cloud?.tasks ?? {})]),
  ];
  const numbered = new RegExp(`^(?:handoff/)?${stem}-(\\d{1,9})(?!\\w)`);
  const highest = names.reduce((most, name = '') => Math.max(most, Number(numbered.exec(name)?.[1] ?? 0)), 0);
  return `${stem}-${highest + 1}`;
}

/** Turns paths as they are typed in `cwd` into the entries of a brief. */
export function scopeOf(typed: readonly string[], root: string, cwd: string): string[] {
  const paths = typed.flatMap((text) => (existsSync(resolve(cwd, text)) ? text : text.trim().split(/[\s,]+/)));
  if (paths.length > MAX_SCOPE) throw wrongScope(`has over ${MAX_SCOPE} paths. Name their folders`);
  if (typed.some((text) => text.trim() === '')) throw wrongScope('cannot be empty');
  return paths.filter(Boolean).flatMap((text) => {
    const path = relative(root, resolve(cwd, text));
    if (/^\.\.(\/|$)/.test(path)) throw wrongScope(`${plainLine(text)} is outside the project`);
    // In a brief these would end the entry.
    const entry = path.replace(/[\s,`]/g, '?');
    if (entry === '') return '*';
    const found = statSync(resolve(root, path), { throwIfNoEntry: false });
    if (text.endsWith('/') || found?.isDirectory()) return `${entry}/`;
    // A new name such as `api` may become either.
    return found || /[*?[]|[^/]\.[^/]*$/.test(entry) ? entry : [entry, `${entry}/`];
  });
}

const wrongScope = (fault: string): EnvhopError => new EnvhopError('usage', `--scope ${fault}.`);
