import { dropError } from '../base/trace.ts';
import type { Settings } from '../config/settings.ts';
import { isLocal } from '../hops/target.ts';
import { Machines } from '../machine/machines.ts';
import type { Agent, Description } from '../threads/agent.ts';
import type { ThreadStatus } from '../threads/control-protocol.ts';
import type { LaunchOptions } from '../threads/launch-options.ts';
import { consentWithLeases } from '../threads/leases/consent.ts';
import { resumeNote } from '../threads/leases/ended.ts';
import { ThreadService } from '../threads/service.ts';
import type { Thread } from '../threads/thread.ts';
import { Threads } from '../threads/threads.ts';
import { Sessions } from '../tools/exec/sessions.ts';
import { commandTools } from './command-tools.ts';
import { envTools } from './env-tools.ts';
import { fileTools } from './file-tools.ts';
import { jobsTool } from './jobs-tool.ts';
import { inSeveralTargets } from './several-targets.ts';
import type { Tool, ToolCall } from './tool.ts';

const MAX_SESSIONS_SHOWN = 20;

/** Serves an agent that works in targets through envhop's own command and file tools. */
export class ToolService extends ThreadService {
  readonly sessions = new Sessions();

  constructor(settings: Settings, launchOptions: LaunchOptions, own: Partial<Agent<Thread>> = {}) {
    const agent: Agent<Thread> = {
      movedTools: "envhop's command and file tools",
      entryQuestion: (_, { id }) => `Let the agent run commands and change files in ${id}?`,
      describe: (thread) => this.#describe(thread),
      statusOf,
      tell: (_, line) => console.error(`envhop: ${line}`),
      ...own,
    };
    const [machines, consent] = [new Machines(settings), consentWithLeases(launchOptions)];
    super({ agent, machines, consent, threads: new Threads(launchOptions.start), start: launchOptions.start });
    this.threads.events.listen({
      added(thread) {
        const note = !thread.parent && resumeNote(thread.place);
        if (note) agent.tell(thread, note);
      },
      switched(thread, { byPerson, notes }) {
        const { target, cwd } = thread.place;
        const notice = [`the person has moved you here, to the folder ${cwd}.`, ...notes].join(' ');
        thread.notice = byPerson ? notice : undefined;
        // A failure shows when the first command starts.
        if (!isLocal(target)) thread.machine?.prepareJobs().catch(dropError('preparing for the first command'));
      },
    });
  }

  /** What a tool is built from. `identify` says whose call it is, and may refuse it. */
  partsFor(identify: (call: ToolCall) => Promise<Thread>) {
    const { agent, entry, switcher, sessions, workspaces, environments, jobs, newPorts } = this;
    return { agent, access: entry, switcher, sessions, workspaces, environments, jobs, newPorts, identify };
  }

  tools(identify: (call: ToolCall) => Promise<Thread>): Tool[] {
    const parts = this.partsFor(identify);
    const afterStatus = (thread: Thread) => {
      thread.notice = undefined;
    };
    const jobs = inSeveralTargets(jobsTool(parts), parts);
    return [...envTools(this, { identify, afterStatus }), jobs, ...commandTools(parts), ...fileTools(parts)];
  }

  async #describe(thread: Thread): Promise<Description> {
    const { target } = thread.place;
    const permit = async () => !isLocal(target) && this.entry.permit(thread, [target]);
    const { machine } = await this.entry.reach(thread, target, permit);
    const { facts } = await machine.open();
    const running = this.sessions.runningIn(target.id).slice(0, MAX_SESSIONS_SHOWN);
    return { facts, shell: facts.shell, lines: running.map(({ id, label }) => `Running: session_id ${id}, ${label}`) };
  }
}

function statusOf(thread: Thread): ThreadStatus {
  const { machine, place } = thread;
  const problem = thread.problem ?? machine?.failure?.message;
  const link = problem ? 'lost' : machine || isLocal(place.target) ? 'up' : 'connecting';
  return { ...thread.summary, link, problem, working: thread.toolsRunning > 0 };
}
