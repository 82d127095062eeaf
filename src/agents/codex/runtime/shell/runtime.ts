import { pathToFileURL } from 'node:url';
import * as z from 'zod';
import { dropError } from '../../../../base/trace.ts';
import { describeEnvironment } from '../../../../machine/environment.ts';
import type { Reconnector } from '../../../../machine/reconnector.ts';
import { readSandbox } from '../../bridge/sandbox.ts';
import { EXEC_SERVER } from '../../methods.ts';
import type { Json } from '../../protocol.ts';
import { INVALID_PARAMS, INVALID_REQUEST, RpcError, UNKNOWN_METHOD } from '../../rpc.ts';
import type { EnvironmentInfo, Runtime } from '../runtime.ts';
import { FILE_METHODS } from './files.ts';
import { Processes } from './processes.ts';

/** Why a call there is not confined. */
export const NO_SANDBOX = 'the shell runtime has no sandbox';

/** Answers Codex's exec-server protocol on this machine, over the link. Nothing is installed in the target. */
export class ShellRuntime implements Runtime {
  readonly kind = 'shell';
  /** It has nothing in the target that could be removed, or end. */
  readonly isDamaged = false;
  readonly lost = new Promise<Error>(() => {});
  onNotification: Runtime['onNotification'] = () => {};
  readonly #processes: Processes;

  static async start(reconnector: Reconnector): Promise<ShellRuntime> {
    const machine = await reconnector.machine();
    const [{ facts }, found] = await Promise.all([machine.open(), describeEnvironment(machine)]);
    const url = (folder: string) => pathToFileURL(folder).href;
    const info = {
      shell: { name: facts.shell, path: found.shellPath },
      cwd: url(facts.cwd),
      userHomeDir: facts.home ? url(facts.home) : undefined,
      platformOs: facts.os === 'Darwin' ? 'macos' : 'linux',
      tempDir: url(found.temporaryFolder),
      prependPathDirs: [],
      capabilities: { fsMetadataBatch: true },
    };
    // A failure shows when the first command starts.
    machine.prepareJobs({ skipLogin: true }).catch(dropError('preparing the first job'));
    return new ShellRuntime(reconnector, info, found.hasRipgrep);
  }

  private constructor(
    private readonly reconnector: Reconnector,
    readonly info: EnvironmentInfo,
    readonly hasRipgrep: boolean,
  ) {
    this.#processes = new Processes(reconnector, (method, params) => this.onNotification(method, params));
  }

  async request(method: string, params: Json): Promise<unknown> {
    // Codex never checks that a sandbox was applied, so to ignore one would be to lift it in silence.
    if (readSandbox(params.sandbox)) throw new RpcError(INVALID_REQUEST, `Refused: ${NO_SANDBOX}.`);
    try {
      return await this.#answer(method, params);
    } catch (error) {
      throw error instanceof z.ZodError ? new RpcError(INVALID_PARAMS, z.prettifyError(error)) : error;
    }
  }

  async stop(): Promise<void> {
    // Its commands are jobs, which end with all the others.
  }

  #answer(method: string, params: Json): unknown {
    const onFiles = FILE_METHODS.get(method);
    if (onFiles) return this.reconnector.retryWithinLimit((machine) => onFiles(machine, params));
    if (method === EXEC_SERVER.environmentStatus) return { status: 'ready' };
    if (method === EXEC_SERVER.processStart) return this.#processes.start(params);
    if (method === EXEC_SERVER.processWrite) return this.#processes.write(params);
    if (method === EXEC_SERVER.processSignal) return this.#processes.interrupt(params);
    if (method === EXEC_SERVER.processTerminate) return this.#processes.terminate(params);
    throw new RpcError(UNKNOWN_METHOD, `The shell runtime does not offer ${method}.`);
  }
}
