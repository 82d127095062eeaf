import { randomUUID } from 'node:crypto';
import { StringDecoder } from 'node:string_decoder';
import { EnvhopError, messageOf } from '../../../base/error.ts';
import { quote } from '../../../base/quote.ts';
import { dropError } from '../../../base/trace.ts';
import { isLocal, LOCAL, type Target } from '../../../hops/target.ts';
import type { Job } from '../../../machine/jobs.ts';
import type { Machines } from '../../../machine/machines.ts';
import { OutputCursor } from '../../../machine/output-cursor.ts';
import { record, recordStart } from '../../../policy/audit.ts';
import { withoutFileContents } from '../../../policy/redact.ts';
import { plainCommands } from '../../../policy/shell/plain.ts';
import type { ThreadService } from '../../../threads/service.ts';
import type { AppServer } from '../app-server.ts';
import { SERVER_NAME } from '../hooks/definitions.ts';
import { labelItem } from '../labels/items.ts';
import { TUI } from '../labels/styles.ts';
import { APP_SERVER } from '../methods.ts';
import type { Json } from '../protocol.ts';
import type { ClientProxy } from '../proxy/proxy.ts';
import type { CodexThread } from '../threads/thread.ts';

export interface TypedParts {
  readonly server: AppServer;
  readonly proxy: ClientProxy;
  readonly machines: Machines;
  readonly service: ThreadService<CodexThread>;
}

const READ_BYTES = 64 << 10;
/** Of a longer output, the model gets the end. */
const MODEL_CHARACTERS = 16_000;
const KEPT_CHARACTERS = 1 << 20;
const INTERRUPTED = 130;
const WITHOUT_SETUP = "[Without the model's setup, since this runs outside the sandbox.]\n";

const isSwitch = (line: string): boolean => /^\s*envhop\s+switch(\s|$)/.test(line);

/** Codex runs a `!command` only for a thread in `local`, and only as the agent's shell. */
export const isEnvhopsToRun = (thread: CodexThread, line: string): boolean =>
  isSwitch(line) || !isLocal(thread.place.target);

/** A `!command` that envhop runs, shows in the TUI, and tells the model of, as Codex does with a local one. */
export class TypedCommand {
  /** The turn that the TUI is shown, so that Esc works. Codex does not know it. Absent during a turn of Codex's. */
  readonly ownTurn: string | undefined;
  readonly ended: Promise<void>;
  readonly #stop = new AbortController();
  readonly #itemId = `envhop-${randomUUID()}`;
  readonly #turnId: string;
  readonly #target: Target;
  #output = '';

  constructor(
    readonly thread: CodexThread,
    private readonly line: string,
    private readonly parts: TypedParts,
  ) {
    this.#turnId = thread.turn?.id ?? randomUUID();
    this.ownTurn = thread.turn ? undefined : this.#turnId;
    // envhop itself is on this machine.
    this.#target = isSwitch(line) || envhopArguments(line) ? LOCAL : thread.place.target;
    this.ended = this.#showRun().catch(dropError('running a typed command'));
  }

  interrupt(): Promise<void> {
    this.#stop.abort();
    return this.ended;
  }

  async #showRun(): Promise<void> {
    const { thread, line } = this;
    const detail = withoutFileContents(line);
    const event = {
      thread: thread.id,
      target: this.#target.id,
      action: 'command',
      detail,
      decision: 'by the person',
    } as const;
    const call = recordStart(event);
    const startedAtMs = Date.now();
    this.#showTurn(APP_SERVER.turnStarted, 'inProgress');
    this.#showItem(APP_SERVER.itemStarted, { status: 'inProgress' }, { startedAtMs });
    const exitCode = await this.#run().catch((error: unknown) => {
      if (this.#stop.signal.aborted) return INTERRUPTED;
      this.#print(`${messageOf(error)}\n`);
      return 1;
    });
    record({ ...event, call, result: `exit ${exitCode}` });
    const status = exitCode === 0 ? 'completed' : 'failed';
    const result = { status, exitCode, aggregatedOutput: this.#output, durationMs: Date.now() - startedAtMs };
    this.#showItem(APP_SERVER.itemCompleted, result, { completedAtMs: Date.now() });
    await this.#tellModel(exitCode).catch(dropError('telling the model of a typed command'));
    this.#showTurn(APP_SERVER.turnCompleted, this.#stop.signal.aborted ? 'interrupted' : 'completed');
  }

  async #run(): Promise<number> {
    const { thread, line } = this;
    const { agent, entry, workspaces, environments } = this.parts.service;
    const { signal } = this.#stop;
    const target = this.#target;
    if (isLocal(target)) return this.#follow(await this.#startEnvhop());
    const { machine, cwd } = await entry.reach(thread, target, () => entry.permit(thread, [target]));
    await workspaces.beforeCall(thread, target);
    // A setup runs in the sandbox, which Codex describes only with a call to envhop. There may have been none yet.
    const identify = { threadId: thread.id, server: SERVER_NAME, tool: 'identify', arguments: {} };
    await this.parts.server.rpc
      .request(APP_SERVER.mcpServerToolCall, identify)
      .catch(dropError('asking for the sandbox'));
    // The model's setup can redefine any command, which would lead it out of its sandbox.
    const onlyConfigured = !agent.statusOf(thread).unconfined;
    if (onlyConfigured && thread.place.setup) this.#print(WITHOUT_SETUP);
    const { env, masked } = await environments.of(thread, machine, { signal, onlyConfigured });
    const job = await machine.startJob(
      { shellCommand: line, cwd, label: withoutFileContents(line), env, masked },
      signal,
    );
    return this.#follow(job).finally(() => workspaces.noteChange(thread, target));
  }

  /** Only a switch is taken as the person's own. Every other command of envhop's obeys the grants, as in `local`. */
  async #startEnvhop(): Promise<Job> {
    const { thread, line, parts } = this;
    const typed = envhopArguments(line);
    if (!typed)
      throw new EnvhopError(
        'invalid-input',
        'Nothing ran. Type `!envhop switch TARGET` alone, and join hops with "+".',
      );
    const words = isSwitch(line) ? typed.toSpliced(1, 0, '--thread', thread.id) : typed;
    const argv = [process.execPath, process.argv[1] ?? '', ...words];
    const env = isSwitch(line) ? {} : parts.service.environments.variablesIn(LOCAL);
    const spec = { argv, cwd: thread.conversation.home.cwd, label: withoutFileContents(line), env, skipLogin: true };
    return parts.machines.to(LOCAL).startJob(spec, this.#stop.signal);
  }

  async #follow(job: Job): Promise<number> {
    const decoder = new StringDecoder();
    const cursor = new OutputCursor((from) => job.read(from, READ_BYTES));
    const print = (bytes: Buffer, missed: number) => {
      if (missed > 0) this.#print(`\n[${missed} bytes left out.]\n`);
      this.#print(decoder.write(bytes));
      cursor.skipIfBehind(KEPT_CHARACTERS);
    };
    const read = () => cursor.readNew(print, this.#stop.signal);
    try {
      return (await job.follow({ live: true, read, signal: this.#stop.signal })) ?? INTERRUPTED;
    } finally {
      if (this.#stop.signal.aborted) await job.end().catch(dropError('ending a typed command'));
      job.release();
    }
  }

  #print(text: string): void {
    this.#output = (this.#output + text).slice(-KEPT_CHARACTERS);
    const delta = TUI.output(this.#target.id, text);
    this.#notify(APP_SERVER.itemCommandExecutionOutputDelta, { itemId: this.#itemId, delta });
  }

  #tellModel(exitCode: number): Promise<unknown> {
    const output =
      this.#output.length > MODEL_CHARACTERS ? `[…]${this.#output.slice(-MODEL_CHARACTERS)}` : this.#output;
    const result = `Ran in: ${this.#target.id}\nExit code: ${exitCode}\nOutput:\n${output}`;
    const text = `<user_shell_command>\n<command>\n${this.line}\n</command>\n<result>\n${result}\n</result>\n</user_shell_command>`;
    const items = [{ type: 'message', role: 'user', content: [{ type: 'input_text', text }] }];
    return this.parts.server.rpc.request(APP_SERVER.threadInjectItems, { threadId: this.thread.id, items });
  }

  #showItem(method: string, state: Json, times: Json): void {
    const item = {
      type: 'commandExecution',
      id: this.#itemId,
      source: 'userShell',
      command: quote('sh', '-c', this.line),
      cwd: this.thread.place.cwd,
      commandActions: [{ type: 'unknown', command: this.line }],
      ...state,
    };
    this.#notify(method, { item: labelItem(item, this.#target.id, TUI), ...times });
  }

  #showTurn(method: string, status: string): void {
    if (this.ownTurn) this.#notify(method, { turn: { id: this.ownTurn, items: [], itemsView: 'notLoaded', status } });
  }

  #notify(method: string, params: Json): void {
    this.parts.proxy.notify(method, { threadId: this.thread.id, turnId: this.#turnId, ...params });
  }
}

/** The words after `envhop`, if the line is that one command. */
function envhopArguments(line: string): string[] | undefined {
  const [[program, ...words] = [], another] = plainCommands(line) ?? [];
  return program === 'envhop' && !another ? words : undefined;
}
