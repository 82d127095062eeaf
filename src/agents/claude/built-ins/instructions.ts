// The CLAUDE.md files of the folder that a thread has in a target.
import { existsSync } from 'node:fs';
import { posix } from 'node:path';
import { dropError } from '../../../base/trace.ts';
import { visibleLine } from '../../../base/visible.ts';
import { readText } from '../../../config/read-text.ts';
import { isLocal } from '../../../hops/target.ts';
import type { ToolService } from '../../../mcp/service.ts';
import type { Thread } from '../../../threads/thread.ts';
import { isInside, standInFor } from '../path-rules.ts';
import { siteOf } from '../sites.ts';
import { visit } from './visit.ts';

const NAMES = ['CLAUDE.md', '.claude/CLAUDE.md', 'CLAUDE.local.md'];
const MAX_BYTES = 90_000;

const foldersDownTo = (folder: string): string[] =>
  folder === '/' ? [folder] : [...foldersDownTo(posix.dirname(folder)), folder];

export class Instructions {
  /** The folders, as `TARGET PATH`, whose files each thread has been given. */
  readonly #given = new WeakMap<Thread, Set<string>>();

  constructor(private readonly service: ToolService) {}

  /** Those that the thread has not had yet, each as a text for the model. `visited` holds a file that it has opened. */
  async take(thread: Thread, visited?: string): Promise<string[]> {
    const { target, cwd } = thread.place;
    const notes: string[] = [];
    if (isLocal(target) || !cwd.startsWith('/')) return notes;
    // As on this machine, a subfolder's files count only within the project.
    const isInProject = visited && isInside(siteOf(thread, target).root ?? cwd, visited);
    const wanted = new Set([cwd, isInProject ? visited : cwd].flatMap(foldersDownTo));
    const given = this.#given.get(thread) ?? new Set<string>();
    this.#given.set(thread, given);
    const folders = [...wanted].filter((folder) => !given.has(`${target.id} ${folder}`));
    if (folders.length === 0) return notes;
    const paths = folders.flatMap((folder) => NAMES.map((name) => posix.join(folder, name)));
    await visit(this.service, { thread, target, effect: 'read', notes }, async ({ machine, unreadableFiles }) => {
      const found = await machine.describe(paths);
      for (const folder of folders) given.add(`${target.id} ${folder}`);
      for (const [index, path] of paths.entries()) {
        if (found[index]?.kind !== 'file' || unreadableFiles?.()?.(path)) continue;
        const text = (await machine.readRange(path, 0, MAX_BYTES)).toString();
        const cut = found[index].size > MAX_BYTES ? '\n[Read the file for the rest.]' : '';
        if (text.trim() && !isLoadedHere(standInFor(path, siteOf(thread, target)), text))
          notes.push(`Instructions for work in ${target.id}, from ${visibleLine(path)} there:\n\n${text}${cut}`);
      }
    }).catch(dropError("reading a target's CLAUDE.md"));
    return notes;
  }

  areDue(thread: Thread): boolean {
    const { target, cwd } = thread.place;
    return !this.#given.get(thread)?.has(`${target.id} ${cwd}`);
  }

  /** The model has lost them, as in a compaction. */
  forget(thread: Thread): void {
    this.#given.delete(thread);
  }
}

/** The project's own file, in its copy, would only be said twice. */
const isLoadedHere = (path: string, text: string): boolean =>
  NAMES.some((name) => path === posix.join(process.cwd(), name)) && existsSync(path) && readText(path) === text;
