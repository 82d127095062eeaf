// Claude Code's file tools work on this machine's disk. So each gets a private copy of the target's file: its shadow.
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { EnvhopError } from '../../../base/error.ts';
import { socketFolder } from '../../../base/folders.ts';
import { megabytes, plainLine } from '../../../base/text.ts';
import type { Target } from '../../../hops/target.ts';
import type { Entry } from '../../../machine/files.ts';
import type { Thread } from '../../../threads/thread.ts';
import { type Context, MAX_FILE_BYTES } from '../../../tools/tool.ts';

interface Shadow {
  readonly thread: Thread;
  readonly target: Target;
  readonly path: string;
  readonly local: string;
  /** The digest of what the thread last read or wrote. */
  seen?: string;
  /** When it last changed with envhop's knowledge. Only there once it has been edited. */
  stamp?: number;
  isInUse?: boolean;
}

/** A shadow, and what the target had when it was brought up to date. */
export interface Fetched {
  readonly shadow: Shadow;
  entry: Entry;
}

const digestOf = (content: Buffer): string => createHash('sha256').update(content).digest('hex');

const stampOf = ({ local }: Shadow): number => statSync(local, { throwIfNoEntry: false })?.mtimeMs ?? 0;

const contentOf = (shadow: Shadow): Buffer | undefined => (stampOf(shadow) ? readFileSync(shadow.local) : undefined);

const isSame = (a: Buffer | undefined, b: Buffer | undefined): boolean => (a && b ? a.equals(b) : a === b);

const changedThere = (path: string): EnvhopError =>
  new EnvhopError('conflict', `Nothing was written: ${plainLine(path)} has changed since you read it. Read it again.`);

export class Shadows {
  readonly #shadows = new Map<string, Shadow>();

  /** Makes the thread's shadow of a file hold what the target has, or be absent as the file is. */
  update(thread: Thread, target: Target, entry: Entry, purpose: 'read' | 'edit'): Fetched {
    const shadow = this.#shadowOf(thread, target, posix.normalize(entry.path));
    const { content } = entry;
    if (purpose === 'edit' && content && shadow.seen && shadow.seen !== digestOf(content))
      throw changedThere(entry.path);
    mkdirSync(dirname(shadow.local), { recursive: true, mode: 0o700 });
    // Claude Code goes by the time of the last change, so an unchanged file is left alone.
    if (!content) rmSync(shadow.local, { force: true });
    else if (!isSame(contentOf(shadow), content)) writeFileSync(shadow.local, content, { mode: 0o600 });
    shadow.isInUse = true;
    return { shadow, entry };
  }

  noteRead({ shadow, entry }: Fetched): void {
    shadow.seen = entry.content && digestOf(entry.content);
  }

  isChanged({ shadow, entry }: Fetched): boolean {
    return !isSame(contentOf(shadow), entry.content);
  }

  /** Returns what the target has now, unless that differs from what was fetched. */
  async requireUnchanged({ entry }: Fetched, { machine }: Context): Promise<Entry> {
    const now = await machine.inspect(entry.path, MAX_FILE_BYTES);
    if (now.realPath === entry.realPath && isSame(now.content, entry.content)) return now;
    throw changedThere(entry.path);
  }

  /** Writes the shadow to the target, whole, unless the file has changed there. */
  async send(fetched: Fetched, context: Context): Promise<void> {
    const { shadow } = fetched;
    const content = readFileSync(shadow.local);
    if (content.length > MAX_FILE_BYTES)
      throw new EnvhopError('over-limit', `Nothing was written: the limit for a file is ${megabytes(MAX_FILE_BYTES)}.`);
    let tries = 0;
    const plan = async () => [
      { entry: tries++ === 0 ? fetched.entry : await this.requireUnchanged(fetched, context), content },
    ];
    await context.machine.changeFiles(plan, context.signal);
    fetched.entry = { ...fetched.entry, kind: 'file', content };
    Object.assign(shadow, { seen: digestOf(content), stamp: 0 });
  }

  /** What could not be sent must not pass for the target's file. */
  discard({ shadow }: Fetched): void {
    rmSync(shadow.local, { force: true });
  }

  release({ shadow }: Fetched): void {
    shadow.isInUse = false;
    if (shadow.stamp !== undefined) shadow.stamp = stampOf(shadow);
  }

  /** The edited files whose shadows `/rewind` has restored since the last look. */
  takeRewound(): Shadow[] {
    const rewound = [...this.#shadows.values()].filter(
      (shadow) => shadow.stamp !== undefined && !shadow.isInUse && shadow.stamp !== stampOf(shadow),
    );
    for (const shadow of rewound) {
      rmSync(shadow.local, { force: true });
      shadow.stamp = 0;
    }
    return rewound;
  }

  /** Each has a numbered folder of its own, so that no two meet, even on a disk that ignores letter case. */
  #shadowOf(thread: Thread, target: Target, path: string): Shadow {
    const key = JSON.stringify([thread.id, target.id, path]);
    const name = target.id.replace(/[^\w:>@.+-]/g, '_').slice(-200);
    const local = join(socketFolder(), 'files', String(this.#shadows.size + 1), name, path);
    const shadow = this.#shadows.get(key) ?? { thread, target, path, local };
    this.#shadows.set(key, shadow);
    return shadow;
  }
}
