// All of Claude Code's agents share one MCP connection, and only a hook says whose a call is.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as z from 'zod';
import { EnvhopError } from '../../base/error.ts';
import { traceDropped } from '../../base/trace.ts';
import { readText } from '../../config/read-text.ts';
import { meet } from '../../mcp/identify.ts';
import type { ToolCall } from '../../mcp/tool.ts';
import type { Place, Places } from '../../threads/place.ts';
import type { Thread } from '../../threads/thread.ts';
import type { Threads } from '../../threads/threads.ts';
import type { HookEvent } from './events.ts';
import { SPAWNING_TOOLS } from './names.ts';

/** A call, and where its thread was when the person may have been asked about it. */
interface Announced {
  readonly thread: Thread;
  readonly place: Place;
}

export const unknownStart = (): EnvhopError =>
  new EnvhopError('refused', 'Nothing ran: envhop cannot tell where you start. Call env_switch first.');

const MAX_CALLS = 10_000;

const metaSchema = z.object({ 'claudecode/toolUseId': z.string() });
const subagentSchema = z.object({ toolUseId: z.string() });

export class Callers {
  /** The conversation on screen. */
  main: Thread | undefined;
  /** The ids of the subagents that have started and not stopped. */
  readonly working = new Set<string>();
  readonly #calls = new Map<string, Announced>();
  readonly #spawns = new Map<string, Announced>();
  /** The hook that announced each subagent, and under no name the conversation on screen. */
  readonly #starts = new Map<string, HookEvent>();

  /** `resumed` is the command line's session, or true for the latest. */
  constructor(
    private readonly threads: Threads,
    readonly resumed: string | boolean,
  ) {}

  /** The conversation on screen and the subagents at work, with their parents. */
  live(): Thread[] {
    const lineOf = (thread: Thread | undefined): Thread[] => (thread ? [...lineOf(thread.parent), thread] : []);
    return [...new Set([this.main, ...[...this.working].map((id) => this.threads.find(id))].flatMap(lineOf))];
  }

  /** The id of the conversation on screen, once Claude Code has saved some of it. */
  get savedSession(): string | undefined {
    const start = this.#starts.get('');
    return start && existsSync(start.transcript_path) ? start.session_id : undefined;
  }

  async openSession(event: HookEvent): Promise<Thread> {
    if (!event.agent_id) this.#starts.set('', event);
    const forkOf = event.source === 'fork' ? (this.main?.places ?? this.#forkedFrom(event)) : undefined;
    this.main = await meet(this.threads, event.session_id, { forkOf });
    return this.main;
  }

  startSubagent(event: HookEvent): void {
    this.working.add(event.agent_id);
    this.#starts.set(event.agent_id, event);
  }

  /** For the mod, which gives only a subagent's id. */
  async findAgent(id = '', anywhere = false): Promise<Thread> {
    const start = this.#starts.get(id) ?? this.#starts.get('');
    const thread = start && (await this.find({ ...start, agent_id: id }, anywhere));
    if (!thread) throw unknownStart();
    return thread;
  }

  /** A subagent whose parent cannot be told is `undefined`, unless it may start `anywhere`. */
  async find(event: HookEvent, anywhere = false): Promise<Thread | undefined> {
    const session = await meet(this.threads, event.session_id);
    this.main ??= session;
    const { agent_id: id, agent_type: name } = event;
    if (!id) return session;
    const known = this.threads.find(id);
    if (known) return known;
    const spawn = this.#spawnOf(event);
    if (!spawn && this.#spawns.size > 0 && !anywhere && !this.threads.placesOf(id)) return undefined;
    return meet(this.threads, id, { parent: spawn?.thread ?? session, place: spawn?.place, name });
  }

  announce({ tool_use_id: id, tool_name: tool }: HookEvent, thread: Thread): void {
    const calls = SPAWNING_TOOLS.includes(tool) ? this.#spawns : this.#calls;
    calls.set(id, { thread, place: thread.place });
    for (const oldest of calls.keys()) if (calls.size <= MAX_CALLS || !calls.delete(oldest)) break;
  }

  /** Where a subagent starts that has not called yet, if all that may have started it agree. */
  likelyPlace(): Place | undefined {
    const places = [...this.#spawns.values()].map(({ place }) => place);
    return new Set(places.map(({ target }) => target.id)).size === 1 ? places.at(-1) : undefined;
  }

  readonly identify = async ({ meta }: ToolCall): Promise<Thread> => {
    const call = this.#calls.get(metaSchema.safeParse(meta).data?.['claudecode/toolUseId'] ?? '');
    if (!call)
      throw new EnvhopError('refused', "Nothing ran: envhop's hooks are off, so it cannot tell whose call this is.");
    const { thread, place } = call;
    if (thread.place.target.id === place.target.id) return thread;
    throw new EnvhopError(
      'refused',
      `[${thread.place.target.id}] Nothing ran: this call was meant for ${place.target.id}, which you have left since.`,
    );
  };

  /** No hook names a subagent's parent. A file beside its transcript names the call that started it. */
  #spawnOf({ transcript_path: transcript, agent_id: id }: HookEvent): Announced | undefined {
    const file = join(transcript.replace(/\.jsonl$/, ''), 'subagents', `agent-${id}.meta.json`);
    try {
      return this.#spawns.get(subagentSchema.parse(JSON.parse(readText(file) ?? '')).toolUseId);
    } catch (error) {
      traceDropped("finding a subagent's parent", error);
      return this.likelyPlace() && [...this.#spawns.values()].at(-1);
    }
  }

  #forkedFrom({ transcript_path: own }: HookEvent): Places | undefined {
    const id = this.resumed === true ? latestSessionBeside(own) : this.resumed;
    return id ? this.threads.placesOf(id) : undefined;
  }
}

function latestSessionBeside(transcript: string): string | undefined {
  const folder = dirname(transcript);
  const others = readdirSync(folder).filter((name) => name.endsWith('.jsonl') && name !== basename(transcript));
  const changed = (name: string) => statSync(join(folder, name)).mtimeMs;
  return others.sort((a, b) => changed(b) - changed(a))[0]?.replace(/\.jsonl$/, '');
}
