import { z } from 'zod';
import { EnvhopError } from '../../config/error.ts';
import { lastLine, plainLine } from '../../config/text.ts';
import { LinkLostError } from '../../link/errors.ts';
import type { Link } from '../../link/link.ts';
import { OverflowError, tailOf } from '../../link/reader.ts';
import type { SideStream } from '../../link/stream.ts';
import { Rpc, RpcError } from '../rpc.ts';

// By absolute path, so a `codex` of the target's own is never run; with a home of its own, so ~/.codex is not touched.
const START = `home=\${1%/*}/home; mkdir -p "$home" 2>/dev/null
CODEX_HOME=$home exec "$1/bin/codex" exec-server --listen stdio --concurrent-requests 32`;

const infoSchema = z.looseObject({
  shell: z.object({ name: z.string().max(64), path: z.string().max(4096) }),
  executorVersion: z.string(),
  /** File URLs of the folders that hold `rg` and the like. */
  prependPathDirs: z.array(z.url({ protocol: /^file$/ })).default([]),
  capabilities: z.looseObject({}).default({}),
});

export type EnvironmentInfo = z.infer<typeof infoSchema>;

/** Codex drops a connection on a message of 64 MiB. */
const MAX_MESSAGE = 63 << 20;
const START_MS = 30_000;
const STOP_MS = 3000;

/** Codex's exec-server, running in a target on a side stream. */
export class ExecServer {
  readonly rpc: Rpc;
  readonly lost: Promise<LinkLostError>;
  readonly #stream: SideStream;
  readonly #lastWords: Promise<string>;

  static async start(link: Link, folder: string, version: string) {
    const server = new ExecServer(link, await link.stream(START, [folder]));
    const timer = setTimeout(() => server.#stream.destroy(), START_MS);
    try {
      const reply = await server.rpc.request('initialize', { clientName: 'envhop' });
      const info = z.object({ environmentInfo: infoSchema }).parse(reply).environmentInfo;
      if (info.executorVersion !== version) throw new Error(`it is version ${info.executorVersion}, not ${version}`);
      server.rpc.notify('initialized', {});
      return { server, info };
    } catch (error) {
      await server.stop();
      const cause = error instanceof LinkLostError ? lastLine(await server.#lastWords) : plainLine(String(error));
      const advice = `Remove ${plainLine(folder)} there, and switch again.`;
      throw new EnvhopError(
        `Codex's runtime does not start in ${link.target.id}: ${cause || 'it is silent'}. ${advice}`,
      );
    } finally {
      clearTimeout(timer);
    }
  }

  private constructor(link: Link, stream: SideStream) {
    this.#stream = stream;
    this.rpc = new Rpc((text) => stream.stdin.write(`${text}\n`));
    this.#lastWords = tailOf(stream.stderr).catch(() => '');
    this.lost = this.#read().then((fault) => {
      const error = new LinkLostError(link.target, fault);
      this.rpc.close(error);
      if (fault) stream.destroy();
      return error;
    });
  }

  /** On the end of its stdin the server ends the commands that it started. */
  async stop(): Promise<void> {
    const timer = setTimeout(this.#stream.destroy, STOP_MS);
    this.#stream.stdin.end();
    await this.#stream.status.catch(() => {});
    clearTimeout(timer);
    this.#stream.destroy();
  }

  /** Returns what the server did wrong, if that is why reading ended. */
  async #read(): Promise<string | undefined> {
    const { stdout } = this.#stream;
    for (;;) {
      try {
        const line = await stdout.until('\n', MAX_MESSAGE);
        if (!line) return undefined;
        await this.rpc.receive(line.toString());
      } catch (error) {
        const id = error instanceof OverflowError ? /^\{"id":(\d+),/.exec(await stdout.skipLine())?.[1] : undefined;
        if (id === undefined) return 'its runtime sent a malformed message';
        this.rpc.abandon(Number(id), new RpcError(-32603, 'The file is over 47 MB, the most that Codex can move.'));
      }
    }
  }
}
