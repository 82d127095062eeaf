// Makes Claude Code's own tools act in their thread's target, by answering the mod at each stage of a call.
import { EnvhopError } from '../../../base/error.ts';
import { plainLine } from '../../../base/text.ts';
import { traceDropped } from '../../../base/trace.ts';
import { visibleLine } from '../../../base/visible.ts';
import { isLocal, type Target } from '../../../hops/target.ts';
import { wrongKind } from '../../../machine/files.ts';
import type { ToolService } from '../../../mcp/service.ts';
import { hintFor } from '../../../threads/hints.ts';
import type { Thread } from '../../../threads/thread.ts';
import { MAX_FILE_BYTES, pathIn } from '../../../tools/tool.ts';
import type { Callers } from '../callers.ts';
import type { Messages } from '../messages.ts';
import { TOOL_PREFIX } from '../names.ts';
import { isClaudesOwn } from '../own-files.ts';
import { denial, type Rules } from '../rules.ts';
import { siteOf } from '../sites.ts';
import type { TrustedTargets } from '../trusted-targets.ts';
import type { Call, Calls } from './calls.ts';
import type { Handlers } from './install.ts';
import { Instructions } from './instructions.ts';
import type { Replies, Requests } from './protocol.ts';
import { searchAs } from './search.ts';
import { Shadows } from './shadows.ts';
import { type Deciding, pathKeyOf, query, Verdicts } from './verdicts.ts';
import { visit } from './visit.ts';

export interface Parts {
  readonly service: ToolService;
  readonly callers: Callers;
  readonly calls: Calls;
  readonly messages: Messages;
  readonly trusted: TrustedTargets;
  /** The program that every command has to pass. */
  readonly prefix: string;
  rulesFor(thread: Thread, target: Target): Rules;
}

const COMMANDS = ['Bash', 'Monitor'];
const SEARCHES = ['Glob', 'Grep'];
const REWIND_POLL_MS = 500;

export class BuiltIns implements Handlers {
  readonly instructions: Instructions;
  readonly #shadows = new Shadows();
  readonly #verdicts: Verdicts;
  readonly #deciding = new WeakMap<Call, Deciding>();
  /** For the model, with the person's next prompt. */
  #news: string[] = [];
  #passesPrefix = true;

  constructor(private readonly parts: Parts) {
    this.instructions = new Instructions(parts.service);
    this.#verdicts = new Verdicts(parts.trusted);
    // Restoring only the code raises no event.
    setInterval(() => this.#noticeRewind(), REWIND_POLL_MS).unref();
  }

  async call({ id, tool, agent, input, tools }: Requests['call']): Promise<Replies['call']> {
    const { callers, calls, service } = this.parts;
    const thread = await callers.findAgent(agent, tool === `${TOOL_PREFIX}env_switch`);
    const { target } = thread.place;
    const given = input[pathKeyOf(tool)];
    const isBuiltIn = !tool.startsWith(TOOL_PREFIX);
    const isAway = isBuiltIn && !isLocal(target) && (COMMANDS.includes(tool) || !isClaudesOwn(String(given)));
    const call = calls.add({ id, tool, thread, place: thread.place, input, offered: tools, isFollowed: true, isAway });
    if (!isAway) return {};
    try {
      noteInJournal(call);
      if (COMMANDS.includes(tool) || SEARCHES.includes(tool)) {
        const { home } = await service.entry.reach(thread, target, () => service.entry.permit(thread, [target]));
        call.site = siteOf(thread, target, home);
        return { label: target.id, input: COMMANDS.includes(tool) ? labelled(call) : undefined };
      }
      const purpose = tool === 'Read' ? 'read' : 'edit';
      Object.assign(call, await this.#fetch(thread, String(given), purpose, call.notes));
      const mayCreate = tool === 'Write' || input.old_string === '';
      if (!mayCreate && call.file && !call.file.entry.content)
        throw new EnvhopError('not-found', `[${target.id}] ${plainLine(call.file.shadow.path)} does not exist.`);
      const about = `In ${target.id}: ${visibleLine(call.file?.shadow.path ?? '')}`;
      return { label: target.id, about, input: { [pathKeyOf(tool)]: call.file?.shadow.local } };
    } catch (error) {
      if (call.file) this.#shadows.release(call.file);
      calls.end(id);
      throw error;
    }
  }

  check(seen: Requests['check']): Promise<Replies['check']> | Replies['check'] {
    const call = this.parts.calls.get(seen.id);
    if (call.isAway)
      this.#deciding.set(call, this.#verdicts.decide(call, seen, this.parts.rulesFor(call.thread, call.place.target)));
    else if (call.tool === `${TOOL_PREFIX}exec_command`) this.#deciding.set(call, asBash(seen));
    else return {};
    return this.answer({ id: seen.id, answer: undefined });
  }

  async answer({ id, answer }: Requests['answer']): Promise<Replies['answer']> {
    const next = await this.#deciding.get(this.parts.calls.get(id))?.next(answer);
    if (!next) throw new EnvhopError('refused', 'Nothing ran: envhop had asked nothing about this call.');
    return next.done ? { verdict: next.value } : { step: next.value };
  }

  async run({ id, input, prefix }: Requests['run']): Promise<Replies['run']> {
    const { calls, service } = this.parts;
    const call = calls.get(id);
    const { tool, thread, file, notes } = call;
    const { target } = call.place;
    const refuse = (why: string) => new EnvhopError('refused', `[${thread.place.target.id}] Nothing ran: ${why}`);
    if (!thread.isIn(target)) throw refuse(`this call was meant for ${target.id}, which you have left since.`);
    call.input = input;
    if (COMMANDS.includes(tool)) {
      if (call.isAway && (prefix !== this.parts.prefix || !this.#passesPrefix || typeof input.command !== 'string'))
        throw refuse(`this ${tool} call would act on the local machine. Use ${TOOL_PREFIX}exec_command.`);
      if (typeof input.command === 'string') await calls.start(call);
      return {};
    }
    if (!call.isAway) return {};
    if (!file) {
      const errand = { thread, target, effect: 'read', detail: String(input.path ?? '.'), notes } as const;
      return { result: await visit(service, errand, (context) => searchAs(tool, input, context, notes)) };
    }
    if (input[pathKeyOf(tool)] !== file.shadow.local)
      throw refuse('a hook has changed the path to one on the local machine.');
    // The person may have taken minutes. A refusal reads better before Claude Code has made its edit than after.
    if (call.wasAsked && tool !== 'Read')
      await visit(service, { thread, target, effect: 'read', notes }, (context) =>
        this.#shadows.requireUnchanged(file, context),
      );
    return { isFileTool: true };
  }

  async ran({ id }: Requests['ran']): Promise<Replies['ran']> {
    const call = this.parts.calls.get(id);
    if (call.tool !== 'Read') await this.#send(call);
    else if (call.file) this.#shadows.noteRead(call.file);
    return {};
  }

  async end({ id, hasResult }: Requests['end']): Promise<Replies['end']> {
    const call = this.parts.calls.find(id);
    if (!call) return {};
    const { thread, file, notes, input, isAway } = call;
    try {
      if (hasResult && !(await this.parts.calls.untilStarted(call)) && isAway) this.#distrustPrefix(call);
      // One of the person's hooks, such as a formatter, has changed it again.
      if (file && hasResult && call.tool !== 'Read' && this.#shadows.isChanged(file)) await this.#send(call);
    } finally {
      if (file) this.#shadows.release(file);
      this.parts.calls.end(id);
    }
    const hint = isAway && typeof input.command === 'string' && hintFor(thread, input.command);
    return { context: await this.instructions.take(thread, hint ? [...notes, hint] : notes) };
  }

  async prompt(): Promise<Replies['prompt']> {
    const { main } = this.parts.callers;
    this.#noticeRewind();
    return { context: main && (await this.instructions.take(main, this.#news.splice(0))) };
  }

  async mention({ mention, agent }: Requests['mention']): Promise<Replies['mention']> {
    const thread = await this.parts.callers.findAgent(agent);
    const path = mention.replace(/#.*$/, '');
    if (isLocal(thread.place.target) || isClaudesOwn(path)) return {};
    const { file } = await this.#fetch(thread, path, 'read', this.#news);
    this.#shadows.noteRead(file);
    this.#shadows.release(file);
    return { path: file.shadow.local };
  }

  listing(): Replies['listing'] {
    const target = this.parts.callers.main?.place.target;
    return !target || isLocal(target)
      ? {}
      : { text: `The folder after @ is not attached: it is in ${target.id}, and has to be listed there.` };
  }

  rewind(): Replies['rewind'] {
    const { main } = this.parts.callers;
    if (!main || (isLocal(main.place.target) && main.places.earlier.length === 0)) return {};
    this.instructions.forget(main);
    this.#news.push(
      'envhop: the conversation was rewound. Files in targets were not, and your target has not changed.',
    );
    return {
      message: `The rewind restored no file in a target, and the conversation stays in ${main.place.target.id}.`,
    };
  }

  label({ id }: Requests['label']): Replies['label'] {
    const journals = this.parts.service.threads.all().map(({ journal }) => journal);
    return { label: journals.map((journal) => journal.targetOf(id, undefined)).find(Boolean) };
  }

  #fetch(thread: Thread, given: string, purpose: 'read' | 'edit', notes: string[]) {
    const { target } = thread.place;
    const errand = { thread, target, effect: 'read', detail: purpose === 'read' ? given : undefined, notes } as const;
    return visit(this.parts.service, errand, async (context) => {
      const [site, rules] = [siteOf(thread, target, context.home), this.parts.rulesFor(thread, target)];
      const refuseDenied = (path: string) => {
        const ruled = rules.judgePaths(purpose, [path], site);
        if (ruled?.verdict === 'deny') throw new EnvhopError('refused', denial(ruled.rule));
      };
      const path = pathIn(context, given);
      refuseDenied(path);
      const entry = await context.machine.inspect(path, MAX_FILE_BYTES);
      refuseDenied(entry.realPath);
      if (!entry.content && (purpose === 'read' || entry.kind !== 'missing')) throw wrongKind(path, entry.kind);
      return { site, file: this.#shadows.update(thread, target, entry, purpose) };
    });
  }

  async #send({ thread, place, file, notes }: Call): Promise<void> {
    if (!file) return;
    const errand = { thread, target: place.target, effect: 'edit', detail: file.shadow.path, notes } as const;
    await visit(this.parts.service, errand, (context) => this.#shadows.send(file, context)).catch((error: unknown) => {
      this.#shadows.discard(file);
      throw error;
    });
  }

  /** Only a Claude Code that ignores its shell prefix gets here. */
  #distrustPrefix({ place, notes }: Call): void {
    this.#passesPrefix = false;
    const warning = `A command for ${place.target.id} did not pass through envhop, and may have run on this machine. Bash is refused in targets from now on.`;
    notes.push(warning);
    this.parts.messages.add(warning);
  }

  #noticeRewind(): void {
    const files = this.#shadows.takeRewound().map(({ target, path }) => `${target.id}:${plainLine(path)}`);
    if (files.length === 0) return;
    const message = `The rewind did not restore ${files.join(', ')}. Files in a target stay as they are.`;
    this.parts.messages.add(message);
    this.#news.push(`envhop: ${message}`);
  }
}

/** Claude Code shows a command's description in its prompt and among its background tasks. */
const labelled = ({ place, input }: Call) => ({
  description: `[${place.target.id}] ${input.description ?? plainLine(String(input.command), 100)}`,
});

/** So that its row has its label after a resume too. */
function noteInJournal({ id, thread, place }: Call): void {
  try {
    thread.journal.noteCall(id, thread.turn?.id ?? '', place.target.id);
  } catch (error) {
    traceDropped('saving where a call ran', error);
  }
}

/** Only Claude Code knows which files a command reads, and so whether a rule for a path denies it. */
async function* asBash({ input, verdict }: Requests['check']): Deciding {
  const inBash = verdict.decision === 'deny' ? verdict : yield* query('Bash', { command: input.cmd });
  return inBash.decision === 'deny' ? inBash : verdict;
}
