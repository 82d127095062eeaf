import { basename } from 'node:path';
import * as z from 'zod';
import { EnvhopError } from '../../../base/error.ts';
import { plainLine } from '../../../base/text.ts';
import { dropError } from '../../../base/trace.ts';
import { isLocal, LOCAL, type Target } from '../../../hops/target.ts';
import type { JobLocation } from '../../../machine/jobs.ts';
import type { Machine, OpenMachine } from '../../../machine/machine.ts';
import type { Machines } from '../../../machine/machines.ts';
import type { Answer, Consent } from '../../../policy/consent.ts';
import type {
  Agent,
  Ask,
  CommandRequest,
  CreationQuestion,
  Description,
  Display,
  Permitted,
} from '../../../threads/agent.ts';
import type { Listener } from '../../../threads/events.ts';
import type { Followed, RunningCommand } from '../../../threads/jobs/known-job.ts';
import type { Place } from '../../../threads/place.ts';
import type { AppServer } from '../app-server.ts';
import { askToCreate } from '../approvals/creating.ts';
import { askToEnter, type EntryQuestion } from '../approvals/entering.ts';
import type { Remotes } from '../bridge/remotes.ts';
import type { Permits } from '../commands/permits.ts';
import type { UserHooks } from '../hooks/user-hooks.ts';
import { APP_SERVER } from '../methods.ts';
import type { Dialogs } from '../proxy/dialogs.ts';
import type { Progress } from '../proxy/progress.ts';
import { KeptCommand } from '../runtime/kept-command.ts';
import type { Need } from '../runtime/starter.ts';
import type { Condition, Conditions } from './conditions.ts';
import type { Selection } from './selection.ts';
import { type CodexThread, confines } from './thread.ts';
import { aboutGpus, addressing, whereabouts } from './whereabouts.ts';

interface Parts {
  readonly server: AppServer;
  readonly machines: Machines;
  readonly remotes: Remotes;
  readonly consent: Consent;
  readonly dialogs: Dialogs;
  readonly progress: Progress;
  readonly selection: Selection;
  readonly conditions: Conditions;
  readonly userHooks: UserHooks;
  readonly permits: Permits;
}

/** What a switch and an entry check involve under Codex: a runtime in the target, and Codex's choice of environment. */
export class CodexAgent implements Agent<CodexThread> {
  readonly movedTools = 'your shell, patch and image tools';
  readonly hasLocalShell = true;

  constructor(private readonly parts: Parts) {}

  entryQuestion({ title }: CodexThread, { id }: Target): string {
    return `Let ${title} work in ${id}?`;
  }

  askFor(thread: CodexThread): Ask | undefined {
    const { dialogs } = this.parts;
    if (!dialogs.canAsk) return undefined;
    return (questions) => Promise.all(questions.map((question) => dialogs.confirm(thread, question)));
  }

  askToEnter(thread: CodexThread, question: EntryQuestion): Promise<Answer | undefined> {
    return askToEnter(thread, question, this.parts);
  }

  askToCreate(thread: CodexThread, question: CreationQuestion): Promise<Answer | undefined> {
    return askToCreate(thread, question, this.parts.dialogs);
  }

  permitCommand(thread: CodexThread, request: CommandRequest): Promise<Permitted> {
    return this.parts.permits.permit(thread, request);
  }

  runningCommands(): RunningCommand[] {
    const { remotes, machines } = this.parts;
    const served = remotes.all().flatMap(({ connection }) => connection?.runningCommands() ?? []);
    return served.map(({ location, masked, ...command }) => ({
      ...command,
      job: this.keptCommand(machines.to(location.target), location, masked),
    }));
  }

  keptCommand(machine: Machine, location: JobLocation, masked: readonly string[]): Followed {
    return new KeptCommand(machine, location, masked);
  }

  tell(thread: CodexThread, line: string): void {
    this.parts.progress.tell(thread.root as CodexThread, line);
  }

  progress(thread: CodexThread, target: Target): Display {
    return this.parts.progress.begin(thread, target);
  }

  isReadOnly({ conversation }: CodexThread): boolean {
    return conversation.sandbox === 'readOnly' || conversation.isPlanning === true;
  }

  localFolder({ conversation }: CodexThread): string {
    return conversation.home.cwd;
  }

  async connectionTo({ id }: Target): Promise<OpenMachine | undefined> {
    const remote = this.parts.remotes.find(id);
    await remote?.settle();
    return remote?.connection?.open;
  }

  isReconnecting({ id }: Target): boolean {
    return Boolean(this.parts.remotes.find(id)?.connection?.reconnector.outage);
  }

  /** Starts a runtime, unless one that suits the thread is running. */
  async connect(thread: CodexThread, target: Target): Promise<void> {
    const { remotes, dialogs, progress, consent } = this.parts;
    const offerShell = async (reason: string) => {
      const question = `${reason}\nUse the shell runtime there instead? It installs nothing, and has no sandbox.`;
      return dialogs.canAsk && (await dialogs.confirm(thread, question)) === 'once';
    };
    const need = { sandbox: this.needsSandbox(thread.conversation.sandbox, target), offerShell };
    const remote = remotes.for(target);
    await remote.settle();
    if (!remote.meets(need)) await this.startRuntime(target, need, progress.begin(thread, target));
    const { sandboxProblem, provisional } = remote.connection?.started ?? {};
    if (sandboxProblem && !provisional) await consent.noticeNoSandbox(target);
  }

  /** To accept a target as unconfined never lifts read-only. */
  needsSandbox(mode: string, target: Target): boolean {
    return mode === 'readOnly' || (confines(mode) && !this.parts.consent.acceptsUnconfined(target));
  }

  async startRuntime(target: Target, need: Need, display: Display): Promise<void> {
    const remote = this.parts.remotes.for(target);
    remote.on('progress', display.show);
    try {
      await remote.connect(need);
    } finally {
      remote.off('progress', display.show);
      display.end();
    }
  }

  follow(thread: CodexThread): Promise<void> {
    thread.hasMoved = true;
    return this.parts.selection.select(thread);
  }

  async notesOnSwitch(thread: CodexThread, { target: left }: Place): Promise<string[]> {
    const hasLeftTerminals = !thread.isIn(left) && thread.hasHistory && (await this.#hasTerminals(thread));
    const terminals = `Commands still running in ${left.id} go on, but write_stdin reaches them only from there.`;
    const warning = this.parts.userHooks.warnAbout(thread);
    return [...(hasLeftTerminals ? [terminals] : []), ...(warning ? [warning] : [])];
  }

  async describe(thread: CodexThread): Promise<Description> {
    const { machines, remotes } = this.parts;
    const { target } = thread.place;
    const lines = [this.#sandboxLine(thread), ...addressing(thread)];
    if (isLocal(target)) {
      const { facts } = await machines.to(LOCAL).open();
      return { facts, shell: basename(process.env.SHELL ?? 'sh'), lines };
    }
    const { connection } = remotes.for(target);
    const { problem } = this.statusOf(thread);
    if (!connection || problem) throw new EnvhopError('unreachable', problem ?? 'envhop is still connecting.');
    const { info, kind, hasRipgrep } = connection.runtime;
    const runtime = `Runtime: ${kind}.${hasRipgrep ? '' : ' There is no rg here; use grep and find.'}`;
    return { facts: connection.open.facts, shell: plainLine(info.shell.name), lines: [runtime, ...lines] };
  }

  statusOf(thread: CodexThread): Condition {
    return this.parts.conditions.of(thread);
  }

  #sandboxLine(thread: CodexThread): string {
    const { target } = thread.place;
    const { sandbox } = this.statusOf(thread);
    if (sandbox === 'off') return 'Sandbox: off, so this target is unconfined.';
    if (sandbox === 'holds') return ['Sandbox: in force.', ...aboutGpus(thread)].join(' ');
    const opening = `Sandbox: cannot run here (${this.parts.remotes.for(target).connection?.sandboxProblem}).`;
    if (sandbox === 'accepted')
      return `${opening} The person accepted this target as unconfined, so no command needs escalated permissions.`;
    const readOnly = thread.conversation.sandbox === 'readOnly';
    if (this.parts.dialogs.canApprove(thread)) return `${opening} The person is asked before each command or edit.`;
    const until = readOnly ? 'while read-only' : `until the person runs \`envhop allow --unconfined '${target.id}'\``;
    return `${opening} Commands and edits are refused ${until}.`;
  }

  async #hasTerminals({ id }: CodexThread): Promise<boolean> {
    const reply = await this.parts.server.rpc
      .request(APP_SERVER.threadBackgroundTerminalsList, { threadId: id })
      .catch(dropError("listing a thread's terminals"));
    return z.object({ data: z.array(z.unknown()).min(1) }).safeParse(reply).success;
  }
}

/** Lets the model know of a move that it did not make. */
export const tellOfMoves: Listener<CodexThread> = {
  switched(thread, { byPerson, notes }) {
    if (!byPerson) return;
    thread.notice = [`The person has moved you. ${whereabouts(thread)}`, ...notes].join('\n');
    // What the model is writing at this moment is meant for where it was.
    if (thread.turn) thread.staleStep = 'the person has just moved you here. Send it again, if it is still right.';
  },
};
