// The question about held files. It is asked between two syncs, so that it never holds the project's lock.
import { createHash } from 'node:crypto';
import { visibleLine } from '../../base/visible.ts';
import type { Target } from '../../hops/target.ts';
import { record } from '../../policy/audit.ts';
import { DECISIONS } from '../../policy/consent.ts';
import type { Project } from '../../workspace/project.ts';
import type { HeldFile } from '../../workspace/report.ts';
import type { Ask } from '../agent.ts';
import { readAnswers, saveDeclined } from './answers.ts';

/** A yes is only to what the question names. The rest is for the next one. */
const MAX_NAMED = 12;

export class HeldFiles {
  /** The versions that may come home with the next pull. */
  readonly agreed = new Set<string>();
  /** Versions that a question has named in this run, and that have had no answer. */
  readonly #shown = new Set<string>();

  constructor(
    private readonly project: Project,
    private readonly target: Target,
  ) {}

  /** Resolves with true after a yes. A question that got no answer is repeated only if `again` says so. */
  async ask(held: readonly HeldFile[], thread: string, ask: Ask, again: boolean): Promise<boolean> {
    if (held.length === 0) return false;
    const declined = new Set(readAnswers(this.project).declined);
    const isOpen = (key: string) => !declined.has(key) && (again || !this.#shown.has(key));
    const named = held.filter((file) => isOpen(this.#keyOf(file))).slice(0, MAX_NAMED);
    if (named.length === 0) return false;
    const keys = named.map((file) => this.#keyOf(file));
    const answering = ask([this.#question(named)], { isYesOrNo: true });
    for (const key of keys) this.#shown.add(key);
    const [answer] = await answering.catch((error: unknown) => {
      // The call comes again, with the answer.
      for (const key of keys) this.#shown.delete(key);
      throw error;
    });
    if (!answer) return false;
    const detail = `held files: ${named.map(({ path }) => path).join(', ')}`;
    record({ thread, target: this.target.id, action: 'sync', detail, decision: DECISIONS[answer] });
    if (answer === 'no') await saveDeclined(this.project, keys);
    else for (const { version } of named) this.agreed.add(version);
    for (const key of keys) this.#shown.delete(key);
    return answer !== 'no';
  }

  #question(named: readonly HeldFile[]): string {
    const files = named.map(({ path, reason }) => `${visibleLine(path, 300)} (${reason})`).join(', ');
    const what = named.length === 1 ? 'this change' : 'these changes';
    return `Let ${what} come home from ${this.target.id}? ${files}. \`envhop diff\` shows what changed.`;
  }

  #keyOf({ version }: HeldFile): string {
    const parts = JSON.stringify([this.target.id, version]);
    return createHash('sha256').update(parts).digest('hex').slice(0, 32);
  }
}
