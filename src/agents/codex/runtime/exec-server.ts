import { posix } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { EnvhopError } from '../../../base/error.ts';
import { isObject } from '../../../base/json.ts';
import { OverflowError } from '../../../base/reader.ts';
import { lastLine, plainLine } from '../../../base/text.ts';
import { dropError } from '../../../base/trace.ts';
import { describeEnvironment } from '../../../machine/environment.ts';
import { LinkLostError, type Machine } from '../../../machine/machine.ts';
import { Mask } from '../../../machine/masking.ts';
import { PipedJob } from '../../../machine/piped-job.ts';
import type { Reconnector } from '../../../machine/reconnector.ts';
import { withoutFileContents } from '../../../policy/redact.ts';
import { EXEC_SERVER } from '../methods.ts';
import type { Json } from '../protocol.ts';
import { INTERNAL_ERROR, Rpc, RpcError } from '../rpc.ts';
import { RuntimeLogin } from './login.ts';
import { MaskedEvents } from './masked-events.ts';
import {
  DamagedError,
  type EnvironmentInfo,
  FILE_TOO_LARGE,
  InstallError,
  infoSchema,
  ownedSchema,
  type Runtime,
  type ServedCommand,
} from './runtime.ts';

const helloSchema = z.object({ environmentInfo: infoSchema.extend({ executorVersion: z.string() }) });
const startSchema = ownedSchema.extend({ processId: z.string(), argv: z.array(z.string()) });
const requestSchema = z.object({ id: z.number() });

const MAX_MESSAGE = 63 << 20;
const START_MS = 30_000;
const STOP_MS = 3000;

/** Codex's own exec-server. It runs in the target as a job, behind no port, and so goes on when the link breaks. */
export class ExecServer implements Runtime {
  readonly kind = 'codex';
  readonly lost: Promise<Error>;
  isDamaged = false;
  info!: EnvironmentInfo;
  onNotification: Runtime['onNotification'] = () => {};
  readonly #rpc: Rpc;
  readonly #login: RuntimeLogin;
  /** The commands that have not exited. */
  readonly #running = new Map<unknown, ServedCommand>();
  /** Those that are to outlive the conversation. */
  readonly #kept = new Set<unknown>();
  readonly #masked = new Map<unknown, MaskedEvents>();

  static async start(reconnector: Reconnector, folder: string, version: string): Promise<ExecServer> {
    const machine = await reconnector.machine();
    // By absolute path, so a `codex` of the target's own is never run; with a home of its own, so ~/.codex is not touched.
    const [program, home] = [`${folder}/bin/codex`, `${posix.dirname(folder)}/home`];
    // Codex runs without that folder too.
    machine.makeFolder(home, { recursive: true }).catch(dropError("making the runtime's home"));
    const pipe = await PipedJob.start(reconnector, {
      argv: [program, 'exec-server', '--listen', 'stdio', '--concurrent-requests', '32'],
      cwd: (await machine.open()).facts.cwd,
      env: { CODEX_HOME: home },
      label: "Codex's runtime",
      skipLogin: true,
      neededFiles: [program],
    });
    const server = new ExecServer(reconnector, pipe, !folder.endsWith('-bare'), { program, home });
    const timer = setTimeout(() => pipe.detach(), START_MS);
    try {
      await server.#initialize(version);
      return server;
    } catch (error) {
      const stderr = await pipe.job.read(0, 4096).catch(dropError("reading the runtime's last words"));
      await server.stop();
      const cause = error instanceof EnvhopError ? lastLine(stderr?.bytes.toString() ?? '') : plainLine(String(error));
      const advice = `Remove ${plainLine(folder)} there, and switch again.`;
      const message = `Codex's runtime does not start in ${machine.target.id}: ${cause || 'it is silent'}. ${advice}`;
      throw new InstallError('failed', message, { cause: error });
    } finally {
      clearTimeout(timer);
    }
  }

  private constructor(
    private readonly reconnector: Reconnector,
    private readonly pipe: PipedJob,
    readonly hasRipgrep: boolean,
    readonly installed: Runtime['installed'],
  ) {
    this.#rpc = new Rpc((text) => pipe.write(`${asAscii(text)}\n`));
    this.#login = new RuntimeLogin(reconnector, pipe.job);
    this.#rpc.handlers = {
      notification: (method, params) => {
        if (method === EXEC_SERVER.processExited && isObject(params)) {
          this.#running.delete(params.processId);
          this.#login.noteExit(params.processId);
        }
        const masked = isObject(params) && this.#masked.get(params.processId);
        if (masked) masked.take(method, params);
        else this.onNotification(method, params);
      },
    };
    pipe.onFilesMissing = (returned) => this.#becomeDamaged(returned);
    this.lost = this.#read().then((error) => {
      this.#rpc.close(error);
      pipe.detach();
      return error;
    });
  }

  async request(method: string, params: Json): Promise<unknown> {
    // Codex asks this after every command, and the server would kill what that left in the background, nohup or not.
    const isSpared = !this.#running.has(params.processId) || this.#kept.has(params.processId);
    if (method === EXEC_SERVER.processTerminate && isSpared) return { running: false };
    // Codex asks this only when events are missing, and the answer would hold the output as it was printed.
    if (method === EXEC_SERVER.processRead && this.#masked.has(params.processId))
      throw new RpcError(INTERNAL_ERROR, 'The output of this command is masked, and comes only as events.');
    const isStart = method === EXEC_SERVER.processStart && !this.#running.has(params.processId);
    if (isStart) this.#noteStart(params);
    try {
      const sent = isStart ? await this.reconnector.withOutageLimit(this.#login.apply(params, this.info)) : params;
      return await this.reconnector.withOutageLimit(this.#rpc.request(method, sent));
    } catch (error) {
      const isOutage = error === this.reconnector.outage;
      // Its caller is told that it failed, so it must not run when the link is back.
      if (isOutage) this.pipe.withdrawUnsent();
      else if (isStart) this.#running.delete(params.processId);
      throw error;
    }
  }

  runningCommands(): ServedCommand[] {
    return [...this.#running.values()];
  }

  /** Ends the commands that run, and then the server. If some are kept, it ends by itself after the last of them. */
  async stop(): Promise<void> {
    if (!this.reconnector.outage) {
      const ends = [...this.#running.keys()].map((processId) =>
        this.request(EXEC_SERVER.processTerminate, { processId }).catch(dropError('ending a command')),
      );
      await Promise.race([Promise.all(ends), sleep(STOP_MS, undefined, { ref: false })]);
    }
    if (this.#kept.size > 0) this.pipe.detach();
    else await this.pipe.stop();
  }

  #noteStart(params: Json): void {
    const { processId, argv, envhop } = startSchema.parse(params);
    const { owner = '', masked = [] } = envhop;
    const { job } = this.pipe;
    const keep = async () => {
      await job.detach();
      this.#kept.add(processId);
    };
    const location = { target: job.target, folder: job.folder, part: processId };
    this.#running.set(processId, { location, owner, masked, label: withoutFileContents(argv.at(-1) ?? ''), keep });
    const mask = new Mask(masked);
    if (mask.isEmpty) return;
    const send = (method: string, event: Json) => {
      if (method === EXEC_SERVER.processClosed) this.#masked.delete(processId);
      this.onNotification(method, event);
    };
    this.#masked.set(processId, new MaskedEvents(mask, send));
  }

  async #initialize(version: string): Promise<void> {
    const [hello, shell] = await Promise.all([
      this.request(EXEC_SERVER.initialize, { clientName: 'envhop' }),
      this.reconnector.retry(commandShell),
    ]);
    const { environmentInfo: info } = helloSchema.parse(hello);
    if (info.executorVersion !== version) throw new Error(`it is version ${info.executorVersion}, not ${version}`);
    this.info = { ...info, shell };
    this.#rpc.notify(EXEC_SERVER.initialized, {});
  }

  #becomeDamaged(returned: readonly string[]): void {
    this.isDamaged = true;
    const error = new DamagedError('job-lost', `The files of Codex's runtime in ${this.#targetId} were removed.`);
    for (const message of returned) {
      const { data: request } = requestSchema.safeParse(JSON.parse(message));
      if (request) this.#rpc.abandon(request.id, error);
      else this.pipe.write(message);
    }
  }

  /** Returns why reading ended. */
  async #read(): Promise<Error> {
    const { output } = this.pipe;
    for (;;) {
      try {
        const line = await output.until('\n', MAX_MESSAGE);
        if (!line) return this.#whyEnded();
        await this.#rpc.receive(line.toString());
      } catch (error) {
        const id = error instanceof OverflowError ? /^\{"id":(\d+),/.exec(await output.skipLine())?.[1] : undefined;
        if (id === undefined) return new LinkLostError(this.reconnector.target, 'its runtime sent a malformed message');
        this.#rpc.abandon(Number(id), new RpcError(INTERNAL_ERROR, FILE_TOO_LARGE));
      }
    }
  }

  #whyEnded(): Error {
    const { ending, job } = this.pipe;
    if (ending instanceof Error) return ending;
    const id = this.#targetId;
    const check = 'Check what they did before repeating them.';
    if (ending === 'disk full')
      return new EnvhopError(
        'no-space',
        `The disk in ${id} has no room for output. Commands that were running go on, unseen.`,
      );
    const message =
      ending === 'files gone'
        ? `The files of Codex's runtime in ${id} are gone, as after a restart, so its commands cannot be followed. ${check}`
        : `Codex's runtime in ${id} has ended, and its commands with it. ${job.remark ?? check}`;
    return new EnvhopError('job-lost', message);
  }

  get #targetId(): string {
    return this.reconnector.target.id;
  }
}

/** The server names the account's own shell. But commands run in bash or sh, which can read the captured login. */
async function commandShell(machine: Machine): Promise<EnvironmentInfo['shell']> {
  const [{ facts }, { shellPath }] = await Promise.all([machine.open(), describeEnvironment(machine)]);
  return { name: facts.shell, path: shellPath };
}

const asAscii = (json: string): string =>
  json.replace(/[\u007f-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
