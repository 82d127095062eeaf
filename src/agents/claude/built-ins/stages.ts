// Makes Claude Code's own tools act in their thread's target, by answering the mod at each stage of a call.
import { posix } from 'node:path';
import { EnvhopError } from '../../../base/error.ts';
import { plainLine } from '../../../base/text.ts';
import { traceDropped } from '../../../base/trace.ts';
import { visibleLine } from '../../../base/visible.ts';
import { resolveTarget } from '../../../hops/names.ts';
import { isLocal } from '../../../hops/target.ts';
import { hintFor } from '../../../threads/hints.ts';
import type { Thread } from '../../../threads/thread.ts';
import { TOOL_PREFIX } from '../names.ts';
import { isClaudesOwn } from '../own-files.ts';
import { absoluteIn } from '../path-rules.ts';
import { commandsOf, forEachTarget } from '../permission.ts';
import { denial } from '../rules.ts';
import { siteOf } from '../sites.ts';
import type { Call } from './calls.ts';
import { verdictsByPaths } from './command-verdicts.ts';
import type { Parts } from './parts.ts';
import type { Replies, Requests } from './protocol.ts';
import type { Questions } from './questions.ts';
import { searchAs } from './search.ts';
import { askAboutEnvhopTool, pathKeyOf, Verdicts } from './verdicts.ts';
import { prepareCommands, reachOwn, visit } from './visit.ts';

const COMMANDS = ['Bash', 'Monitor'];
const SEARCHES = ['Glob', 'Grep'];

export class Stages {
  readonly #verdicts: Verdicts;
  #passesPrefix = true;

  constructor(private readonly parts: Parts) {
    this.#verdicts = new Verdicts(parts.trusted);
  }

  async call({ id, tool, agent, input, tools }: Requests['call'], questions: Questions): Promise<Replies['call']> {
    const { callers, calls, files } = this.parts;
    const thread = await callers.findAgent(agent, tool === `${TOOL_PREFIX}env_switch`);
    const { place } = thread;
    const isOnOwnFile = !COMMANDS.includes(tool) && isClaudesOwn(String(input[pathKeyOf(tool)]));
    const isAway = !tool.startsWith(TOOL_PREFIX) && !isLocal(place.target) && !isOnOwnFile;
    const call = calls.add({ id, tool, thread, place, input, offered: tools, isFollowed: true, isAway });
    if (!isAway) return tool.startsWith(TOOL_PREFIX) ? {} : { holding: 'any', endsWithStep: tool === 'Bash' };
    try {
      const reply = await this.#prepare(call, questions);
      noteInJournal(call);
      return { ...reply, label: place.target.id };
    } catch (error) {
      if (call.file) files.shadows.release(call.file);
      calls.end(id);
      throw error;
    }
  }

  async check(seen: Requests['check'], questions: Questions): Promise<Replies['check']> {
    const call = this.parts.calls.get(seen.id);
    if (!call.isAway && !call.tool.startsWith(TOOL_PREFIX)) return {};
    const judged = { call, seen, questions, rules: this.parts.rulesFor(call.thread, call.place.target) };
    if (call.isAway) return { verdict: await this.#verdicts.decide(judged) };
    const denied = judged.rules.hasPathRules && (await this.#denialByPaths(call, seen, questions));
    return { verdict: denied || (await askAboutEnvhopTool(judged)), about: call.approval?.question };
  }

  async run({ id, input, prefix }: Requests['run'], { ask }: Questions): Promise<Replies['run']> {
    const { calls, files, service } = this.parts;
    const call = calls.get(id);
    const { tool, thread, file, notes } = call;
    const { target } = call.place;
    const refuse = (why: string) => new EnvhopError('refused', `[${thread.place.target.id}] Nothing ran: ${why}`);
    if (!thread.isIn(target)) throw refuse(`this call was meant for ${target.id}, which you have left since.`);
    call.input = input;
    if (COMMANDS.includes(tool)) {
      if (call.isAway && (prefix !== this.parts.prefix || !this.#passesPrefix || typeof input.command !== 'string'))
        throw refuse(`this ${tool} call would act on the local machine. Use ${TOOL_PREFIX}exec_command.`);
      if (call.isAway) await prepareCommands(service, thread, ask);
      if (typeof input.command === 'string' && prefix === this.parts.prefix) await calls.start(call);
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
    if (call.wasAsked && tool !== 'Read') await files.requireUnchanged(file, notes);
    return { isFileTool: true };
  }

  async ran({ id }: Requests['ran']): Promise<Replies['ran']> {
    const { calls, files } = this.parts;
    const { tool, file, notes } = calls.get(id);
    if (file && tool === 'Read') files.shadows.noteRead(file);
    else if (file) await files.send(file, notes);
    return {};
  }

  async end({ id, hasResult }: Requests['end']): Promise<Replies['end']> {
    const { calls, files, instructions, service } = this.parts;
    const call = calls.find(id);
    if (!call) return {};
    const { tool, thread, file, notes, input, isAway } = call;
    try {
      if (hasResult && !(await calls.untilStarted(call)) && isAway) this.#distrustPrefix(call);
      // One of the person's hooks, such as a formatter, has changed it again.
      if (file && hasResult && tool !== 'Read' && files.shadows.isChanged(file)) await files.send(file, notes);
    } finally {
      if (file) files.shadows.release(file);
      calls.end(id);
    }
    const hint = isAway && typeof input.command === 'string' && hintFor(thread, input.command);
    // A server in the background has no result of its own to bring the news of its port.
    const [ports, texts] = await Promise.all([
      service.newPorts.take(thread),
      instructions.take(thread, file && hasResult ? posix.dirname(file.shadow.path) : undefined),
    ]);
    return { context: [...notes, ...(hint ? [hint] : []), ...ports, ...texts] };
  }

  /** Ends the commands that the mod has left open. Returns what the model should know. */
  async endStep(thread: Thread): Promise<string[]> {
    const notes: string[] = [];
    for (const { id } of this.parts.calls.commandsOf(thread))
      notes.push(...((await this.end({ id, hasResult: true })).context ?? []));
    return notes;
  }

  async #prepare(call: Call, { ask }: Questions): Promise<Replies['call']> {
    const { tool, thread, input, notes } = call;
    const { target } = call.place;
    if (COMMANDS.includes(tool) || SEARCHES.includes(tool)) {
      call.site = siteOf(thread, target, (await reachOwn(this.parts.service, thread, ask)).home);
      // Claude Code shows a command's description in its prompt and among its background tasks.
      const description = `[${target.id}] ${input.description ?? plainLine(String(input.command), 100)}`;
      return COMMANDS.includes(tool) ? { input: { description }, ...this.#shortcutsFor(call) } : {};
    }
    const [key, purpose] = [pathKeyOf(tool), tool === 'Read' ? 'read' : 'edit'] as const;
    const { site, file } = await this.parts.files.fetch({ thread, path: String(input[key]), purpose, notes, ask });
    Object.assign(call, { site, file });
    const { path, local } = file.shadow;
    const mayCreate = tool === 'Write' || input.old_string === '';
    if (!mayCreate && !file.entry.content)
      throw new EnvhopError('not-found', `[${target.id}] ${plainLine(path)} does not exist.`);
    return { about: `In ${target.id}: ${visibleLine(path)}`, input: { [key]: local } };
  }

  #shortcutsFor({ tool, thread, place, site, input }: Call): Replies['call'] {
    const rules = this.parts.rulesFor(thread, place.target);
    const isAsHere = site?.cwd === site?.root && !rules.holdsBack('');
    // A hook's text is cut at a length that a CLAUDE.md may pass.
    const mayBringInstructions =
      this.parts.instructions.areDue(thread) || /\b(cd|pushd|popd)\b/.test(String(input.command));
    return {
      holding: rules.hasPathRules ? undefined : isAsHere ? 'any' : 'read-only',
      endsWithStep: tool === 'Bash' && !mayBringInstructions,
    };
  }

  /** For a command that one of envhop's tools runs. Only Claude Code knows which files it reads and writes. */
  async #denialByPaths(call: Call, { input }: Requests['check'], questions: Questions) {
    const { entry } = this.parts.service;
    const { thread, place } = call;
    const tool = call.tool.replace(TOOL_PREFIX, '');
    const each = forEachTarget(input);
    for (const { environment_id: id, workdir } of each) {
      const target = id ? resolveTarget(String(id)) : place.target;
      // Nothing may connect before the person is asked. A switch runs its commands in a place that is still to come.
      const reach = async () =>
        tool !== 'env_switch' && entry.mayUse(thread, target)
          ? entry.reach(thread, target, () => entry.permit(thread, [target]))
          : undefined;
      for (const command of commandsOf(tool, input)) {
        // One of several that is down must not hold up the others. Its last known folder has to do.
        const reached = await reach().catch((error: unknown) =>
          each.length > 1 ? { cwd: thread.placeIn(target)?.cwd, home: undefined } : Promise.reject(error),
        );
        const site = { ...siteOf(thread, target, reached?.home), cwd: reached?.cwd };
        const inWorkdir = site.cwd && workdir ? { ...site, cwd: absoluteIn(site, String(workdir)) } : site;
        const verdicts = verdictsByPaths(command, inWorkdir, (text) => questions.verdictOn('Bash', { command: text }));
        const denied = verdicts.find(({ decision }) => decision === 'deny');
        if (denied) return { ...denied, reason: `[${target.id}] ${denial(denied.rule)}` };
      }
    }
    return undefined;
  }

  /** Only a Claude Code that ignores its shell prefix gets here. */
  #distrustPrefix({ place, notes }: Call): void {
    this.#passesPrefix = false;
    const warning = `A command for ${place.target.id} did not pass through envhop, and may have run on this machine. Bash is refused in targets from now on.`;
    notes.push(warning);
    this.parts.messages.add(warning);
  }
}

/** So that its row has its label after a resume too. */
function noteInJournal({ id, thread, place }: Call): void {
  try {
    thread.journal.noteCall(id, thread.turn?.id ?? '', place.target.id);
  } catch (error) {
    traceDropped('saving where a call ran', error);
  }
}
