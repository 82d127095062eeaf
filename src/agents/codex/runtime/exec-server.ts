import * as z from 'zod';
import { EnvhopError } from '../../../base/error.ts';
import { OverflowError } from '../../../base/reader.ts';
import { lastLine, plainLine } from '../../../base/text.ts';
import type { Job } from '../../../machine/jobs.ts';
import { LinkLostError } from '../../../machine/machine.ts';
import type { Reconnector } from '../../../machine/reconnector.ts';
import { EXEC_SERVER } from '../methods.ts';
import type { Json } from '../protocol.ts';
import { INTERNAL_ERROR, Rpc, RpcError } from '../rpc.ts';
import { Pipe } from './pipe.ts';
import { KEEP, pipeFolder, SET_UP } from './pipe-scripts.ts';
import { type EnvironmentInfo, FILE_TOO_LARGE, InstallError, infoSchema, type Runtime } from './runtime.ts';

// By absolute path, so a `codex` of the target's own is never run; with a home of its own, so ~/.codex is not touched.
const START = `home=\${1%/*}/home; mkdir -p "$home" 2>/dev/null
CODEX_HOME=$home exec "$1/bin/codex" exec-server --listen stdio --concurrent-requests 32`;

const helloSchema = z.object({ environmentInfo: infoSchema.extend({ executorVersion: z.string() }) });

const MAX_MESSAGE = 63 << 20;
const START_MS = 30_000;
const STOP_MS = 3000;

/** Codex's own exec-server. It runs in the target as a job, behind no port, and so goes on when the link breaks. */
export class ExecServer implements Runtime {
  readonly kind = 'codex';
  readonly hasRipgrep = true;
  readonly lost: Promise<Error>;
  info!: EnvironmentInfo;
  onNotification: Runtime['onNotification'] = () => {};
  readonly #rpc: Rpc;
  readonly #pipe: Pipe;

  static async start(reconnector: Reconnector, folder: string, version: string): Promise<ExecServer> {
    const machine = await reconnector.machine();
    const argv = ['sh', '-c', KEEP, 'sh', 'sh', '-c', START, 'sh', folder];
    const label = "Codex's runtime";
    const { cwd } = (await machine.open()).facts;
    const job = await machine.startJob({ argv, cwd, label, input: true, skipLogin: true });
    const { status, stderr } = await machine.link.run(SET_UP, [pipeFolder(job.folder)]);
    const server = new ExecServer(reconnector, job);
    const timer = setTimeout(() => server.#pipe.close(), START_MS);
    try {
      if (status !== 0) throw new Error(lastLine(stderr));
      const { environmentInfo: info } = helloSchema.parse(
        await server.request(EXEC_SERVER.initialize, { clientName: 'envhop' }),
      );
      if (info.executorVersion !== version) throw new Error(`it is version ${info.executorVersion}, not ${version}`);
      server.info = info;
      server.#rpc.notify(EXEC_SERVER.initialized, {});
      return server;
    } catch (error) {
      const said = await job.read(0, 4096).catch(() => undefined);
      await server.stop();
      const cause = error instanceof EnvhopError ? lastLine(said?.bytes.toString() ?? '') : plainLine(String(error));
      const advice = `Remove ${plainLine(folder)} there, and switch again.`;
      throw new InstallError(
        `Codex's runtime does not start in ${machine.target.id}: ${cause || 'it is silent'}. ${advice}`,
      );
    } finally {
      clearTimeout(timer);
    }
  }

  private constructor(
    private readonly reconnector: Reconnector,
    private readonly job: Job,
  ) {
    this.#pipe = new Pipe(reconnector, job);
    this.#rpc = new Rpc((text) => this.#pipe.write(`${asAscii(text)}\n`));
    this.#rpc.handlers = { notification: (method, params) => this.onNotification(method, params) };
    this.lost = this.#read().then((error) => {
      this.#rpc.close(error);
      this.#pipe.close();
      return error;
    });
  }

  async request(method: string, params: Json): Promise<unknown> {
    try {
      return await this.reconnector.withOutageLimit(this.#rpc.request(method, params));
    } catch (error) {
      // Its caller is told that it failed, so it must not run when the link is back.
      if (error === this.reconnector.outage) this.#pipe.withdrawUnsent();
      throw error;
    }
  }

  /** On the end of its stdin the server ends the commands that it started. */
  async stop(): Promise<void> {
    if (!this.reconnector.outage) {
      await this.job.write(Buffer.from('stop\n')).catch(() => {});
      await this.job.wait(STOP_MS).catch(() => {});
    }
    this.#pipe.close();
  }

  /** Returns why reading ended. */
  async #read(): Promise<Error> {
    const { output } = this.#pipe;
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
    const { ending } = this.#pipe;
    if (ending instanceof Error) return ending;
    const { id } = this.reconnector.target;
    return new EnvhopError(
      ending === 'disk full'
        ? `The disk in ${id} has no room for output. Commands that were running go on, unseen.`
        : `Codex's runtime in ${id} has ended, and its commands with it. ${this.job.remark ?? 'Check what they did before repeating them.'}`,
    );
  }
}

const asAscii = (json: string): string =>
  json.replace(/[\u007f-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
