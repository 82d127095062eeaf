import { isLocal, type Target } from '../hops/target.ts';
import type { Machines } from '../machine/machines.ts';
import { agentEnvironment } from '../policy/agent.ts';
import type { Consent } from '../policy/consent.ts';
import type { Agent } from './agent.ts';
import { folderInCopy } from './bring/arrival.ts';
import { type Launch, Workspaces } from './bring/workspaces.ts';
import { serveControl } from './control.ts';
import { Entry } from './entry.ts';
import type { LaunchOptions } from './launch-options.ts';
import { notesAbout, prepareNotes } from './notes.ts';
import { Reports } from './reports.ts';
import { Switcher } from './switcher.ts';
import type { Thread } from './thread.ts';
import type { Threads } from './threads.ts';

interface Parts<T extends Thread> {
  readonly agent: Agent<T>;
  readonly threads: Threads<T>;
  readonly consent: Consent;
  readonly machines: Machines;
  readonly start: LaunchOptions['start'];
}

/** One run of one agent: its threads, their entry check and their switch, from the launch to the exit. */
export class ThreadService<T extends Thread = Thread> {
  readonly agent: Agent<T>;
  readonly threads: Threads<T>;
  readonly entry: Entry<T>;
  readonly switcher: Switcher<T>;
  readonly reports: Reports<T>;
  readonly workspaces: Workspaces<T>;
  /** What there is to know about the starting target, once `openStart` has reached it. */
  startNotes: readonly string[] = [];
  #closed: Promise<void> | undefined;

  constructor(private readonly parts: Parts<T>) {
    const { agent, threads, consent, machines } = parts;
    this.agent = agent;
    this.threads = threads;
    this.entry = new Entry(agent, consent, machines);
    this.workspaces = new Workspaces(agent, this.entry, threads);
    this.switcher = new Switcher(agent, this.entry, threads.events, this.workspaces);
    this.reports = new Reports(agent, this.entry, threads, machines);
  }

  /** What is added to the environment of a command in a target. */
  variablesIn(target: Target): Readonly<Record<string, string>> {
    const { start } = this.parts;
    return { ...(target.id === start?.target.id && start.variables), ...(isLocal(target) && agentEnvironment()) };
  }

  /** Reaches the starting target while the terminal is still free for its notes, or for the reason why it cannot. */
  async openStart(launch: Launch): Promise<void> {
    const { target, cwd } = this.threads.start;
    if (!isLocal(target)) this.entry.refuseDenied(target);
    const machine = this.parts.machines.to(target);
    const { identity, facts } = await machine.open();
    prepareNotes(machine);
    const { notes, ...where } = this.parts.start?.bring
      ? await folderInCopy(await this.workspaces.bringAtLaunch(machine, launch), this.parts.start.cwd, machine)
      : { cwd: await machine.resolveFolder(cwd, facts.cwd), notes: [] };
    this.threads.start = { target, identity, ...where };
    this.startNotes = [...notes, ...(await notesAbout(machine))];
    for (const note of this.startNotes) console.error(`envhop: ${target.id}: ${note}`);
  }

  /** Lets `envhop status` and `envhop switch` reach the threads that `shown` lists. */
  serveControl(client: string, shown: () => T[] = () => this.threads.all()): Promise<void> {
    const { agent, consent } = this.parts;
    return serveControl({
      client,
      threads: () => shown().map((thread) => agent.statusOf(thread)),
      mayUse: (target, pins) => consent.use(target, pins),
      switchThread: (id, move) => this.switcher.move(this.threads.get(id), { ...move, byPerson: true }),
    });
  }

  /** Ends the turns, brings changes home, tells the listeners, ends the commands that are not detached, and closes the links. */
  close(): Promise<void> {
    this.#closed ??= this.#close();
    return this.#closed;
  }

  async #close(): Promise<void> {
    const { threads, machines } = this.parts;
    const synced = this.workspaces.close();
    for (const thread of threads.all()) thread.endTurn();
    await synced;
    await threads.events.idle();
    await threads.events.emit('closing');
    await machines.close();
  }
}
