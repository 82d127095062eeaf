import { messageOf } from '../base/error.ts';
import type { Settings } from '../config/settings.ts';
import { isLocal, LOCAL, type Target } from '../hops/target.ts';
import { Machines } from '../machine/machines.ts';
import { agentEnvironment } from '../policy/agent.ts';
import { Consent } from '../policy/consent.ts';
import { serveControl } from '../threads/control.ts';
import type { LaunchOptions } from '../threads/launch-options.ts';
import { Sessions } from '../tools/exec/sessions.ts';
import { Access } from './access.ts';
import { commandTools } from './command-tools.ts';
import { type Caller, envTools, factsLine } from './env-tools.ts';
import { fileTools } from './file-tools.ts';
import { listTargets } from './listing.ts';
import { Switcher } from './switcher.ts';
import type { Thread } from './thread.ts';
import { Threads } from './threads.ts';
import type { Tool, ToolCall } from './tool.ts';

/** All of the tools, with the threads, links and commands behind them. */
export class ToolService {
  readonly threads: Threads;
  readonly switcher: Switcher;
  readonly consent: Consent;
  readonly sessions = new Sessions();
  readonly #machines: Machines;
  readonly #access: Access;

  constructor(
    settings: Settings,
    private readonly launchOptions: LaunchOptions,
  ) {
    this.#machines = new Machines(settings);
    this.consent = new Consent(launchOptions);
    this.#access = new Access(this.consent, this.#machines);
    this.switcher = new Switcher(this.#access);
    const { target = LOCAL, cwd = isLocal(target) ? process.cwd() : '.' } = launchOptions.start ?? {};
    this.threads = new Threads({ target, cwd, identity: '' });
  }

  /** `identify` says whose call it is, and may refuse it. */
  tools(identify: (call: ToolCall) => Promise<Thread>): Tool[] {
    const { switcher, sessions } = this;
    const variablesIn = (target: Target) => ({
      ...(target.id === this.launchOptions.start?.target.id && this.launchOptions.start.variables),
      ...(isLocal(target) && agentEnvironment()),
    });
    const parts = { access: this.#access, switcher, sessions, identify, variablesIn };
    const callerOf = async (call: ToolCall) => this.#callerOf(await identify(call), call);
    return [...envTools(callerOf, "envhop's command and file tools"), ...commandTools(parts), ...fileTools(parts)];
  }

  /** Reaches the starting target now, so that a failure is the launcher's to report. */
  async connectAhead(): Promise<void> {
    const { target, cwd } = this.threads.start;
    if (!isLocal(target)) this.#access.refuseDenied(target);
    const machine = this.#machines.to(target);
    const { identity, facts } = await machine.open();
    this.threads.start = { target, identity, cwd: await machine.resolveFolder(cwd, facts.cwd) };
  }

  /** Lets `envhop status` and `envhop switch` reach the threads that `shown` lists. */
  serveControl(client: string, shown = () => this.threads.all()): Promise<void> {
    return serveControl({
      client,
      threads: () => shown().map((thread) => thread.status),
      mayUse: (target, pins) => this.consent.use(target, pins),
      switchThread: async (id, target, cwd) => this.switcher.move(await this.threads.meet(id), target, cwd),
    });
  }

  /** Ends the commands that are not detached, and closes the links. */
  async close(): Promise<void> {
    await this.#machines.close();
  }

  #callerOf(thread: Thread, call: ToolCall): Caller {
    const enter = (ask: ToolCall['ask']) => {
      const { target } = thread.place;
      const permit = async () => !isLocal(target) && this.#access.permit(thread, [target], { ask });
      return this.#access.reach(thread, target, permit);
    };
    const status = async () => {
      thread.movedUnawares = false;
      const { machine, cwd } = await enter(undefined);
      const { facts } = await machine.open();
      const running = this.sessions.runningIn(machine.target.id).slice(0, 20);
      const rows = running.map(({ id, label }) => `\nRunning: session_id ${id}, ${label}`);
      return factsLine(cwd, facts.shell, facts) + rows.join('');
    };
    return {
      target: () => thread.place.target,
      status: () =>
        status().catch(
          (error) => `Folder ${thread.place.cwd}. Not connected. ${messageOf(error)} Each call tries again.`,
        ),
      list: async () => listTargets(this.#inUse(thread), (await enter(call.ask)).machine),
      switchTo: async (target, cwd) => {
        call.note(`[${thread.place.target.id}] connecting to ${target.id}`);
        await this.switcher.move(thread, target, cwd, call);
        return `Switched. ${await status()}`;
      },
    };
  }

  #inUse(caller: Thread): string[] {
    const ids = new Set([LOCAL.id, ...this.threads.all().flatMap((thread) => [...thread.visited.keys()])]);
    return [...ids].map((id) => (id === caller.place.target.id ? `${id} (you)` : id));
  }
}
