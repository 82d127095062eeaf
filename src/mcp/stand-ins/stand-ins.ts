// For an agent that lets a plugin replace its tools: envhop's work under the agent's own names, arguments and rules.
import { AsyncLocalStorage } from 'node:async_hooks';
import { resolve } from 'node:path';
import * as z from 'zod';
import { EnvhopError, messageOf, reworded } from '../../base/error.ts';
import { resolveTarget } from '../../hops/names.ts';
import { isLocal, LOCAL } from '../../hops/target.ts';
import type { Machine } from '../../machine/machine.ts';
import type { CommandRequest, Permitted } from '../../threads/agent.ts';
import { Steps } from '../../threads/steps.ts';
import type { Thread } from '../../threads/thread.ts';
import type { Picture, Workplace } from '../../tools/tool.ts';
import { copyTool } from '../copy-tool.ts';
import { envTools } from '../env-tools.ts';
import { jobsTool } from '../jobs-tool.ts';
import type { ToolService } from '../service.ts';
import { inSeveralTargets } from '../several-targets.ts';
import { inTarget } from '../target-tool.ts';
import { type Tool, withoutNulls } from '../tool.ts';
import type { Caller } from './caller.ts';
import { KINDS, type Kind } from './kinds.ts';

/** One of the agent's tools: its kind, and its names for those arguments of that kind that it calls otherwise. */
export type OwnTool = readonly [kind: keyof typeof KINDS, names?: Record<string, string>];

export interface StandInCall {
  readonly id: string;
  /** The same for calls that the model wrote together. */
  readonly step: string;
  readonly tool: string;
  readonly args: Record<string, unknown>;
}

/** The agent's own shell tool keeps its arguments, so `env_jobs` is the only way to do this. */
const IN_SEVERAL = 'To run one command in several targets at once, list them in environment_id and give wait_s.';

const callers = new AsyncLocalStorage<Caller>();

function currentCaller(): Caller {
  const caller = callers.getStore();
  if (caller) return caller;
  throw new EnvhopError('refused', "The agent's rules can be applied only during one of its calls.");
}

const identify = async () => currentCaller().thread;

export class StandIns {
  /** The agent's own, then envhop's `env_` tools and `copy`. */
  readonly tools: readonly Tool[];
  readonly #steps = new Steps();
  readonly #switches = new WeakMap<Thread, Promise<unknown>>();
  readonly #running = new Map<string, AbortController>();

  /** A file in one of `localFolders` is the agent's own, and so on this machine wherever the thread is. */
  constructor(
    private readonly service: ToolService,
    own: Record<string, OwnTool>,
    private readonly localFolders: readonly string[],
  ) {
    // The agent's rules judge a job as they do its own commands, and it waits for as long as a call takes.
    const traits = { isLocalFree: true, isPatient: true };
    const parts = { ...service.partsFor(identify), ...traits };
    const jobs = inSeveralTargets(permittedByName(jobsTool(parts)), parts);
    this.tools = [
      ...Object.entries(own).map(([name, [kind, names]]) => this.#standIn(name, KINDS[kind], names)),
      ...envTools(service, { identify, ...traits }).map(permittedByName),
      { ...jobs, description: `${jobs.description} ${IN_SEVERAL}` },
      permittedByName(this.#copy()),
    ];
  }

  /** Calls must come in the order in which the model wrote them. */
  call({ id, step, tool: name, args }: StandInCall, caller: Caller): Promise<string | Picture> {
    const tool = this.tools.find((one) => one.name === name);
    if (!tool) throw new EnvhopError('not-found', `There is no tool ${name}.`);
    const cancelled = new AbortController();
    this.#running.set(id, cancelled);
    const call = { tool: name, meta: undefined, client: undefined, signal: cancelled.signal, note() {} };
    const run = () =>
      callers.run(caller, () => tool.run(args, { ...call, ask: this.service.agent.askFor?.(caller.thread) }));
    const isSwitch = name === 'env_switch';
    const result = this.#steps.run(caller.thread, step, isSwitch, run).finally(() => this.#running.delete(id));
    if (isSwitch) this.#switches.set(caller.thread, Promise.allSettled([result]));
    return result;
  }

  /** A subagent that the model starts right behind a switch is meant for the new target, so it waits for this. */
  async afterSwitch(parent: Thread): Promise<void> {
    await this.#switches.get(parent);
  }

  cancel(id: string): void {
    this.#running.get(id)?.abort();
  }

  #standIn(name: string, kind: Kind, names: Record<string, string> = {}): Tool {
    const { service, localFolders } = this;
    const keys = Object.keys(kind.input.shape).map((key) => [key, names[key] ?? key] as const);
    const subject = keys[0]?.[1] ?? '';
    const renamed = (given: Record<string, unknown>) => Object.fromEntries(keys.map(([key, as]) => [key, given[as]]));
    const isAgentsOwn = (path: unknown) =>
      localFolders.some((own) => `${resolve(String(path))}/`.startsWith(`${own}/`));
    return inTarget(
      {
        name,
        description: name,
        effect: kind.effect,
        isBuiltIn: true,
        input: z.object(Object.fromEntries(keys.map(([key, as]) => [as, kind.input.shape[key]]))),
        where: (given) => (isAgentsOwn(renamed(given).path ?? '/') ? LOCAL : undefined),
        logged: (given) => ({ action: kind.effect, detail: kind.logged?.(renamed(given)) ?? String(given[subject]) }),
        async run(given, visit) {
          const [caller, { target, thread }] = [currentCaller(), visit];
          if (!isLocal(target) || !thread.isIn(target))
            await caller.show({ input: { [subject]: `[${target.id}] ${given[subject]}` } });
          return kind.run(renamed(given), { context: await visit.enter(), visit, caller, service });
        },
      },
      { ...service.partsFor(identify), isLocalFree: true },
    );
  }

  /** A copy reads its sources and changes its destination, as far as the agent's rules are concerned. */
  #copy(): Tool {
    return copyTool(this.service.partsFor(identify), async (_, { sources, destination }) => {
      for (const { machine, cwd, path } of sources) await currentCaller().permitRead(await placeIn(machine, cwd), path);
      await currentCaller().permitChange(destination, [destination.path]);
    });
  }
}

/** An agent's `permitCommand`: a setup or a job is judged as a command of the call that runs it. */
export async function permitAsCommand(_: unknown, request: CommandRequest): Promise<Permitted> {
  const { purpose, machine, place, line, cwd } = request;
  if (purpose !== 'configured setup') await currentCaller().permitCommand(await placeIn(machine, place.cwd), line, cwd);
  return {};
}

async function placeIn(machine: Machine, cwd: string | undefined): Promise<Workplace> {
  const { facts } = await machine.open();
  return { machine, cwd: cwd ?? facts.cwd, home: facts.home };
}

function permittedByName(tool: Tool): Tool {
  const run: Tool['run'] = async (input, call) => {
    const caller = currentCaller();
    const { environment_id: id } = withoutNulls(input);
    const isNamed = id && typeof id === 'string';
    const target = isNamed ? resolveTarget(id) : caller.thread.place.target;
    await caller.permitTool(target, tool.name).catch((error: unknown) => {
      throw reworded(error, `[${target.id}] ${messageOf(error)}`);
    });
    return tool.run(input, call);
  };
  return { ...tool, run };
}
