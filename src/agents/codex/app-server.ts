import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import * as z from 'zod';
import { EnvhopError, hasCode } from '../../base/error.ts';
import { Reader, tailOf } from '../../base/reader.ts';
import { plainLine } from '../../base/text.ts';
import { dropError, trace, traceDropped } from '../../base/trace.ts';
import { APP_SERVER } from './methods.ts';
import { type HookInfo, hookInfoSchema, type ThreadInfo, threadInfoSchema } from './protocol.ts';
import { Rpc, UnreadableError } from './rpc.ts';

export interface ServerLaunch {
  readonly program: string;
  readonly args: readonly string[];
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
}

const STOP_MS = 5000;

/** A `codex app-server` process. It exits when its stdin closes, so it cannot outlive envhop. */
export class AppServer {
  readonly rpc: Rpc;
  /** Settles with the server's last error once it is gone. */
  readonly ended: Promise<EnvhopError>;
  readonly #child: ChildProcessWithoutNullStreams;
  #initialized: Promise<unknown> | undefined;
  #isAcknowledged = false;
  /** What the server has told a client that is not there yet. */
  #held: string[] | undefined;

  constructor({ program, args, cwd, env }: ServerLaunch) {
    trace('client', { program: 'codex app-server' });
    // Detached: Ctrl-C is for the client, which then interrupts the turn in good order.
    const child = spawn(program, ['app-server', ...args], { cwd, env, detached: true });
    this.#child = child;
    this.rpc = new Rpc((text) => child.stdin.write(`${text}\n`));
    child.stdin.on('error', dropError("writing to Codex's app-server"));
    const stderr = tailOf(new Reader(child.stderr).rest());
    const exited = new Promise<string>((resolve) => {
      child.once('error', (error) => resolve(error.message));
      child.once('exit', () => {
        // Whatever it left in its group, such as an MCP server, would also hold its pipes open.
        this.#killGroup();
        setTimeout(() => child.stderr.destroy(), 500).unref();
        resolve(stderr);
      });
    });
    void this.#readReplies(new Reader(child.stdout));
    this.ended = exited.then((words) => {
      const error = new EnvhopError('failed', `Codex's app-server stopped: ${lastError(words)}`);
      this.rpc.close(error);
      return error;
    });
  }

  /** The server takes `initialize` only once, so every client gets the reply to the first. */
  initialize(params: unknown): Promise<unknown> {
    this.#initialized ??= this.rpc.request(APP_SERVER.initialize, params);
    return this.#initialized;
  }

  /** A client has sent `initialized`. It now gets the notifications that were held for it. */
  acknowledge(): void {
    if (!this.#isAcknowledged) this.rpc.notify(APP_SERVER.initialized);
    this.#isAcknowledged = true;
    for (const text of this.#held ?? []) this.rpc.receive(text).catch(dropError('passing on a held notification'));
    this.#held = undefined;
  }

  /** Does both for a client that has yet to start, so that envhop can ask questions meanwhile. */
  async introduceClient(params: unknown): Promise<unknown> {
    this.#held = [];
    const reply = await this.initialize(params);
    this.rpc.notify(APP_SERVER.initialized);
    this.#isAcknowledged = true;
    return reply;
  }

  async readThread(threadId: string): Promise<ThreadInfo> {
    return z.object({ thread: threadInfoSchema }).parse(await this.rpc.request(APP_SERVER.threadRead, { threadId }))
      .thread;
  }

  async listHooks(cwd: string): Promise<HookInfo[]> {
    const schema = z.object({ data: z.array(z.object({ hooks: z.array(hookInfoSchema) })) });
    return schema
      .parse(await this.rpc.request(APP_SERVER.hooksList, { cwds: [cwd] }))
      .data.flatMap(({ hooks }) => hooks);
  }

  async stop(): Promise<void> {
    const timer = setTimeout(() => this.#killGroup(), STOP_MS);
    this.#child.stdin.end();
    await this.ended;
    clearTimeout(timer);
  }

  async #readReplies(reader: Reader): Promise<void> {
    let hasSpoken = false;
    for (let line = await reader.until('\n', Infinity); line; line = await reader.until('\n', Infinity)) {
      const text = line.toString().trim();
      if (!text) continue;
      if (this.#held && text.startsWith('{"method":')) {
        this.#held.push(text);
        continue;
      }
      try {
        await this.rpc.receive(text);
        hasSpoken = true;
      } catch (error) {
        traceDropped("reading a message of Codex's app-server", error);
        // A wrapper script may print lines of its own before it starts Codex. After that, each line is Codex's.
        if (hasSpoken && error instanceof UnreadableError && !error.attributed) this.rpc.abandonAll(error);
      }
    }
  }

  #killGroup(): void {
    try {
      if (this.#child.pid) process.kill(-this.#child.pid, 'SIGKILL');
    } catch (error) {
      if (!hasCode(error, 'ESRCH')) traceDropped("ending Codex's app-server", error);
    }
  }
}

function lastError(stderr: string): string {
  const start = stderr.toLowerCase().lastIndexOf('\nerror:');
  return plainLine(start < 0 ? stderr.slice(-600) : stderr.slice(start), 600) || 'it gave no reason';
}
