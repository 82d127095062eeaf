import { isLocal } from '../hops/target.ts';
import type { Machines } from '../machine/machines.ts';
import type { Consent } from '../policy/consent.ts';
import type { Agent } from './agent.ts';
import { folderInCopy } from './bring/arrival.ts';
import { type Launch, Workspaces } from './bring/workspaces.ts';
import { Environments } from './commands/environments.ts';
import { TargetDefaults } from './commands/target-defaults.ts';
import { serveControl } from './control.ts';
import { Entry } from './entry.ts';
import { askAboutJobs } from './jobs/at-exit.ts';
import { ConversationJobs } from './jobs/conversation-jobs.ts';
import type { LaunchOptions } from './launch-options.ts';
import { Leases } from './leases/leases.ts';
import { notesAbout, prepareNotes } from './notes.ts';
import { leasePart } from './place.ts';
import { Forwards } from './ports/forwards.ts';
import { NewPorts } from './ports/new-ports.ts';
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
  readonly environments: Environments<T>;
  readonly jobs: ConversationJobs<T>;
  readonly leases: Leases<T>;
  readonly forwards: Forwards<T>;
  readonly newPorts: NewPorts<T>;
  /** What there is to know about the starting target, once `openStart` has reached it. */
  startNotes: readonly string[] = [];
  /** What an MCP client calls itself, once it has said so. */
  clientName: string | undefined;
  readonly #defaults: TargetDefaults;
  #closed: Promise<void> | undefined;

  constructor(private readonly parts: Parts<T>) {
    const { agent, threads, consent, machines } = parts;
    this.agent = agent;
    this.threads = threads;
    this.#defaults = new TargetDefaults((target) => consent.identityOf(target));
    this.entry = new Entry(agent, consent, machines, this.#defaults);
    this.forwards = new Forwards(parts);
    this.newPorts = new NewPorts(machines, consent, this.forwards);
    this.environments = new Environments(agent, this.#defaults, parts.start, this.newPorts.variables);
    this.jobs = new ConversationJobs({ agent, machines, entry: this.entry, environments: this.environments });
    this.workspaces = new Workspaces(agent, this.entry, threads);
    const { entry, workspaces, environments, jobs } = this;
    this.leases = new Leases({ ...parts, workspaces, jobs });
    this.switcher = new Switcher(agent, entry, threads.events, workspaces, environments, this.#defaults, this.leases);
    this.reports = new Reports(agent, this.entry, threads, machines);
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
      : { cwd: await this.#defaults.folderAt(machine, facts.cwd, cwd), notes: [] };
    this.threads.start = { target, identity, ...where, ...leasePart(target) };
    this.startNotes = [...notes, ...(await notesAbout(machine))];
    for (const note of this.startNotes) console.error(`envhop: ${target.id}: ${note}`);
  }

  /** For the run's first conversation: `--target` is the person's word, also over where a resumed one was. */
  async applyStart(thread: T): Promise<void> {
    const { start } = this.parts;
    const moves = start && (!thread.isIn(start.target) || start.cwd !== undefined || start.bring);
    if (moves && thread.place !== this.threads.start) await this.switcher.moveToStart(thread, this.threads.start);
  }

  /** Lets `envhop status` and `envhop switch` reach the threads that `shown` lists. */
  serveControl(client: string, shown: () => T[] = () => this.threads.all()): Promise<void> {
    const { agent, consent } = this.parts;
    this.forwards.shown = shown;
    this.leases.shown = shown;
    return serveControl({
      client,
      clientName: () => this.clientName,
      forwards: () => this.forwards.list(),
      threads: () => shown().map((thread) => agent.statusOf(thread)),
      mayUse: (target, pins) => consent.use(target, pins),
      mayCreate: (host, pins, id) => ({
        state: consent.creation(host, pins),
        owner: likelyCaller(shown(), id)?.root.id,
      }),
      switchThread: (id, move) => this.switcher.move(this.threads.get(id), { ...move, byPerson: true }),
    });
  }

  /** Lets the person choose which running commands go on. Call it before `close`, once the agent's screen has gone. */
  askAboutJobs(): Promise<void> {
    return askAboutJobs({ ...this.parts, jobs: this.jobs });
  }

  /** Ends the turns, brings changes home, tells the listeners, ends the leases and the commands that are not detached, and closes the links. */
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
    await this.leases.close().finally(() => machines.close());
  }
}

/** Only Codex tells a command whose it is. Otherwise it is taken for that of a thread which is at work. */
const likelyCaller = (shown: readonly Thread[], id: string | undefined): Thread | undefined =>
  shown.find((thread) => thread.id === id) ??
  shown.find(({ turn, toolsRunning }) => turn || toolsRunning > 0) ??
  shown[0];
