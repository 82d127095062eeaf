import * as z from 'zod';
import { asJobCommand } from '../../../../machine/jobs.ts';
import type { Reconnector } from '../../../../machine/reconnector.ts';
import { withoutFileContents } from '../../../../policy/redact.ts';
import type { Json } from '../../protocol.ts';
import { INVALID_REQUEST, RpcError } from '../../rpc.ts';
import { ownedSchema, type Runtime } from '../runtime.ts';
import { givenVariables, inheritsUnder, policySchema } from '../variables.ts';
import { pathSchema } from './paths.ts';
import { Process } from './process.ts';

const idSchema = z.object({ processId: z.string() });

const startSchema = idSchema.extend({
  argv: z.array(z.string()).min(1),
  cwd: pathSchema,
  tty: z.boolean(),
  pipeStdin: z.boolean().default(false),
  env: z.record(z.string(), z.string()),
  envPolicy: policySchema.nullish(),
});

/** The `process/` methods. Each process is a job, as a command of the MCP tools is. */
export class Processes {
  readonly #running = new Map<string, Process>();

  constructor(
    private readonly reconnector: Reconnector,
    private readonly notify: Runtime['onNotification'],
  ) {}

  async start(params: Json): Promise<Json> {
    const { processId, argv, cwd, tty, pipeStdin, env, envPolicy } = startSchema.parse(params);
    if (this.#running.has(processId)) throw new RpcError(INVALID_REQUEST, `process ${processId} already exists`);
    const label = withoutFileContents(argv.at(-1) ?? '');
    const spec = { ...asJobCommand(argv), cwd, label, terminal: tty, input: pipeStdin && !tty };
    const variables = { env: givenVariables(envPolicy, env), inherits: inheritsUnder(envPolicy) };
    const job = await (await this.reconnector.machine()).startJob({
      ...spec,
      ...variables,
      ...ownedSchema.parse(params).envhop,
    });
    const process = new Process(this.reconnector, job, tty ? 'pty' : 'stdout', tty || pipeStdin);
    this.#running.set(processId, process);
    // Codex must have the reply before the first event.
    setImmediate(async () => {
      await process.follow((method, event) => this.notify(method, { processId, ...event }));
      this.#running.delete(processId);
    });
    return { processId };
  }

  async write(params: Json): Promise<Json> {
    const { chunk } = z.object({ chunk: z.string() }).parse(params);
    const process = this.#find(params);
    if (!process?.takesInput) return { status: process ? 'stdinClosed' : 'unknownProcess' };
    await process.type(Buffer.from(chunk, 'base64'));
    return { status: 'accepted' };
  }

  async interrupt(params: Json): Promise<Json> {
    await this.#find(params)?.interrupt();
    return {};
  }

  async terminate(params: Json): Promise<Json> {
    return { running: this.#find(params)?.end() ?? false };
  }

  #find(params: Json): Process | undefined {
    return this.#running.get(idSchema.parse(params).processId);
  }
}
