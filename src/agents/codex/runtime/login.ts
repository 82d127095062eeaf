// Gives the commands of Codex's own runtime the environment that a job has.
import { fileURLToPath } from 'node:url';
import * as z from 'zod';
import { dropError } from '../../../base/trace.ts';
import type { JobLocation } from '../../../machine/jobs.ts';
import type { Reconnector } from '../../../machine/reconnector.ts';
import { readSandbox } from '../bridge/sandbox.ts';
import type { Json } from '../protocol.ts';
import type { EnvironmentInfo } from './runtime.ts';
import { givenVariables, inheritsUnder, policySchema } from './variables.ts';

const startSchema = z.looseObject({
  processId: z.string(),
  argv: z.array(z.string()).min(1),
  tty: z.boolean(),
  env: z.record(z.string(), z.string()),
  envPolicy: policySchema.nullish(),
});

export class RuntimeLogin {
  #checking: Promise<unknown> | undefined;
  readonly #unconfined = new Set<unknown>();

  /** `server` is the job that runs the commands. One that came before it may have lost its files, and the login too. */
  constructor(
    private readonly reconnector: Reconnector,
    private readonly server: JobLocation,
  ) {
    this.#check();
  }

  /** Returns the `process/start` to send in place of this one. */
  async apply(params: Json, { prependPathDirs }: EnvironmentInfo): Promise<Json> {
    // The server's own snapshot of a shell would only repeat a part of this.
    const { shellSnapshot: _, envhop: _own, ...start } = startSchema.parse(params);
    const { processId, argv, tty, env, envPolicy } = start;
    await this.#checking;
    const login = await this.reconnector.retry((machine) => machine.loginEnvironment());
    const inherits = inheritsUnder(envPolicy);
    const unset = login.variableNames.filter((name) => !inherits(name));
    if (!readSandbox(params.sandbox)) this.#unconfined.add(processId);
    const partOf = { target: this.server.target, folder: this.server.folder, part: processId };
    const command = { argv, terminal: tty, env: givenVariables(envPolicy, env), unset, partOf };
    // The login's PATH must not hide the `rg` that the model is told to use.
    const programsFolders = prependPathDirs.map((url) => fileURLToPath(url));
    return { ...start, argv: login.wrap({ ...command, programsFolders }) };
  }

  /**
   * A command may have changed a start-up file, as an installer does. Capturing runs those files outside the sandbox,
   * so a command that was inside cannot bring it about.
   */
  noteExit(processId: unknown): void {
    if (this.#unconfined.delete(processId)) this.#check();
  }

  /** Runs while the model reads the last result, so that the next command seldom waits for it. */
  #check(): void {
    this.#checking = this.reconnector
      .retry((machine) => machine.prepareJobs())
      .catch(dropError('checking the login environment'));
  }
}
