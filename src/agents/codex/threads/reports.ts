import { basename } from 'node:path';
import { plainLine } from '../../../base/text.ts';
import { isLocal, LOCAL } from '../../../hops/target.ts';
import type { Machines } from '../../../machine/machines.ts';
import { factsLine } from '../../../mcp/env-tools.ts';
import { listTargets } from '../../../mcp/listing.ts';
import type { Consent } from '../../../policy/consent.ts';
import { notGranted } from '../../../policy/refusals.ts';
import type { Remotes } from '../bridge/remotes.ts';
import type { Dialogs } from '../proxy/dialogs.ts';
import type { Conditions } from './conditions.ts';
import type { Thread } from './thread.ts';
import type { Threads } from './threads.ts';

/** What the model is told about where it is. */
export class Reports {
  constructor(
    private readonly threads: Threads,
    private readonly remotes: Remotes,
    private readonly machines: Machines,
    private readonly consent: Consent,
    private readonly dialogs: Dialogs,
    private readonly conditions: Conditions,
  ) {}

  async status(thread: Thread): Promise<string> {
    const { target, cwd } = thread.place;
    if (isLocal(target)) {
      const { facts } = await this.machines.to(LOCAL).open();
      return lines(
        factsLine(cwd, basename(process.env.SHELL ?? 'sh'), facts),
        this.#sandboxLine(thread),
        addressing(thread),
      );
    }
    const { connection } = this.remotes.for(target);
    const { problem } = this.conditions.of(thread);
    if (!connection || problem) return `Folder ${cwd}. Not connected. ${problem ?? ''} Each call tries again.`;
    const { info, kind, hasRipgrep } = connection.runtime;
    return lines(
      factsLine(cwd, plainLine(info.shell.name), connection.open.facts),
      `Runtime: ${kind}.${hasRipgrep ? '' : ' There is no rg here; use grep and find.'}`,
      this.#sandboxLine(thread),
      addressing(thread),
    );
  }

  async list(thread: Thread): Promise<string> {
    const { target } = thread.place;
    if (!thread.invited && this.consent.entry(target) !== 'allowed') throw notGranted(target);
    const connected = this.remotes.all().flatMap((remote) => (remote.connection ? [remote.target] : []));
    const inUse = [LOCAL, ...connected].map(({ id }) => {
      const there = this.threads.all().filter((other) => other.place.target.id === id && other.turn);
      const names = there.map((other) => (other === thread ? 'you' : other.parent ? other.title : 'the main thread'));
      return names.length > 0 ? `${id} (${names.join(', ')})` : id;
    });
    return listTargets(inUse, this.machines.to(target));
  }

  #sandboxLine(thread: Thread): string {
    const { target } = thread.place;
    const { sandbox } = this.conditions.of(thread);
    if (sandbox === 'off') return 'Sandbox: off, so this target is unconfined.';
    if (sandbox === 'holds') return 'Sandbox: in force.';
    const opening = `Sandbox: cannot run here (${this.remotes.for(target).connection?.sandboxProblem}).`;
    if (sandbox === 'accepted') return `${opening} The person accepted this target as unconfined.`;
    const readOnly = thread.conversation.sandbox === 'readOnly';
    if (this.dialogs.canApprove(thread)) return `${opening} The person is asked before each command or edit.`;
    const until = readOnly ? 'while read-only' : `until the person runs \`envhop allow --unconfined '${target.id}'\``;
    return `${opening} Commands and edits are refused ${until}.`;
  }
}

/** Said again whenever the model may have lost it. */
export function whereabouts(thread: Thread): string {
  const {
    place: { target, cwd },
    problem,
  } = thread;
  return lines(
    `envhop: your shell, patch and image tools run in ${target.id}, in the folder ${cwd}, until you call env_switch.`,
    problem && `They fail for now: ${problem}`,
    addressing(thread),
  );
}

/** With more than one environment, Codex has no default and rejects a call that names none. */
export function addressing({ place, selected }: Thread): string | undefined {
  const { id } = place.target;
  const attachedAt = selected.get(id) ?? place.cwd;
  const naming =
    `From now on, pass environment_id: "${id}" to every exec_command and view_image, ` +
    `and make "*** Environment ID: ${id}" the second line of every patch.`;
  const folder = `Pass workdir: "${place.cwd}" to exec_command and use absolute paths elsewhere; the default stays ${attachedAt}.`;
  return lines(selected.size > 1 && naming, attachedAt !== place.cwd && folder) || undefined;
}

export const lines = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join('\n');
