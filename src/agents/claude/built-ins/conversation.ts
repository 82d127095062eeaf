// What the person does beside the model's calls: prompts, `@file`, `!command` and `/rewind`.
import { posix } from 'node:path';
import { EnvhopError, hasCode } from '../../../base/error.ts';
import { plainLine } from '../../../base/text.ts';
import { visibleLine } from '../../../base/visible.ts';
import { isLocal } from '../../../hops/target.ts';
import type { Machine } from '../../../machine/machine.ts';
import type { Thread } from '../../../threads/thread.ts';
import { pathIn } from '../../../tools/tool.ts';
import { isClaudesOwn } from '../own-files.ts';
import { isInside } from '../path-rules.ts';
import type { Parts } from './parts.ts';
import type { Replies, Requests } from './protocol.ts';
import type { Questions } from './questions.ts';
import { prepareCommands, visit } from './visit.ts';

const REWIND_POLL_MS = 500;
const MAX_LISTED = 1000;
const MAX_SUGGESTED = 15;

export class Conversation {
  /** For the model, with the person's next prompt. */
  readonly #news: string[] = [];

  constructor(private readonly parts: Parts) {
    // Restoring only the code raises no event.
    setInterval(() => this.#noticeRewind(), REWIND_POLL_MS).unref();
  }

  async prompt(): Promise<Replies['prompt']> {
    const { callers, instructions, service } = this.parts;
    const { main } = callers;
    if (!main) return {};
    this.#noticeRewind();
    const [ports, files] = await Promise.all([service.newPorts.take(main), instructions.take(main)]);
    return { context: [...this.#news.splice(0), ...ports, ...files] };
  }

  /** Asks what a `!command` could not, as for a grant after a resume. */
  async typed({ ask }: Questions): Promise<Replies['typed']> {
    const thread = this.#mainIfAway();
    // A link that has just failed is not tried a second time.
    if (thread && !thread.machine?.failure) await prepareCommands(this.parts.service, thread, ask);
    return {};
  }

  async mention({ mention, agent }: Requests['mention'], questions: Questions): Promise<Replies['mention']> {
    const { callers, files } = this.parts;
    const thread = await callers.findAgent(agent);
    const path = mention.replace(/#.*$/, '');
    if (isLocal(thread.place.target) || isClaudesOwn(path)) return {};
    try {
      const { file } = await files.fetch({ thread, path, purpose: 'read', notes: this.#news, ask: questions.ask });
      files.shadows.noteRead(file);
      files.shadows.release(file);
      return { path: file.shadow.local };
    } catch (error) {
      if (hasCode(error, 'wrong-kind')) return { text: await this.#list(thread, path, questions) };
      throw error;
    }
  }

  async listing({ text }: Requests['listing'], questions: Questions): Promise<Replies['listing']> {
    const thread = this.#mainIfAway();
    if (!thread) return {};
    const quoted = /"description":("Lists files in (?:[^"\\]|\\.)+")/.exec(text)?.[1];
    if (!quoted) throw new EnvhopError('unsupported', `It has to be listed in ${thread.place.target.id}.`);
    const local = String(JSON.parse(quoted)).replace('Lists files in ', '');
    const path = isInside(process.cwd(), local) ? posix.relative(process.cwd(), local) || '.' : local;
    return { text: await this.#list(thread, path, questions) };
  }

  /** Typing asks nobody, and opens no link. */
  async complete({ start }: Requests['complete']): Promise<Replies['complete']> {
    const thread = this.#mainIfAway();
    if (!thread?.machine?.isConnected) return {};
    const { target, cwd } = thread.place;
    const machine = await this.parts.service.entry.reachUnasked(thread, target);
    const folder = start.slice(0, start.lastIndexOf('/') + 1);
    const { home } = (await machine.open()).facts;
    const paths = (await namesIn(machine, pathIn({ machine, cwd, home }, folder))).map((name) => folder + name);
    const fitting = paths.filter((path) => path.startsWith(start) && path !== start && visibleLine(path) === path);
    const suggest = (path: string) => ({
      text: /\s/.test(path) ? `@"${path}"` : `@${path}`,
      description: `in ${target.id}`,
    });
    return { suggestions: fitting.slice(0, MAX_SUGGESTED).map(suggest) };
  }

  rewind(): Replies['rewind'] {
    const { main } = this.parts.callers;
    if (!main || (isLocal(main.place.target) && main.places.earlier.length === 0)) return {};
    this.parts.instructions.forget(main);
    this.#news.push(
      'envhop: the conversation was rewound. Files in targets were not, and your target has not changed.',
    );
    return {
      message: `The rewind restored no file in a target, and the conversation stays in ${main.place.target.id}.`,
    };
  }

  /** The rows of a resumed conversation are drawn before any hook has named it. */
  label({ row }: Requests['label']): Replies['label'] {
    if (!row) return { label: this.#mainIfAway()?.place.target.id };
    const { threads } = this.parts.service;
    const journals = [threads.journalOf(row.session), ...threads.all().map(({ journal }) => journal)];
    return { label: journals.map((journal) => journal.targetOf(row.id, undefined)).find(Boolean) };
  }

  #mainIfAway(): Thread | undefined {
    const { main } = this.parts.callers;
    return main && !isLocal(main.place.target) ? main : undefined;
  }

  #list(thread: Thread, given: string, { ask }: Questions): Promise<string> {
    const { target } = thread.place;
    const errand = { thread, target, effect: 'read', detail: given, notes: this.#news, ask } as const;
    return visit(this.parts.service, errand, async (context) => {
      const folder = await context.machine.resolveFolder(pathIn(context, given));
      const names = await namesIn(context.machine, folder);
      const more = names.length > MAX_LISTED ? [`[${names.length - MAX_LISTED} more are left out.]`] : [];
      const lines = [`The folder ${folder} in ${target.id} holds:`, ...names.slice(0, MAX_LISTED), ...more];
      return lines.map((line) => visibleLine(line)).join('\n');
    });
  }

  #noticeRewind(): void {
    const { files, messages } = this.parts;
    const rewound = files.shadows.takeRewound().map(({ target, path }) => `${target.id}:${plainLine(path)}`);
    if (rewound.length === 0) return;
    const message = `The rewind did not restore ${rewound.join(', ')}. Files in a target stay as they are.`;
    messages.add(message);
    this.#news.push(`envhop: ${message}`);
  }
}

async function namesIn(machine: Machine, folder: string): Promise<string[]> {
  const { entries } = await machine.walk(folder, { depth: 1 });
  return entries.map(({ name, kind }) => (kind === 'folder' ? `${name}/` : name));
}
