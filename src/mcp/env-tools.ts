import * as z from 'zod';
import { messageOf, reworded } from '../base/error.ts';
import { dropError } from '../base/trace.ts';
import { describeForward } from '../forward/status.ts';
import type { ThreadService } from '../threads/service.ts';
import type { Thread } from '../threads/thread.ts';
import { refuseMisplacedContainer } from './container-nearby.ts';
import { runFirstCommand } from './first-command.ts';
import { forwardTool } from './forward-tool.ts';
import { isPatientClient } from './patience.ts';
import { leaseFrom, switchInput, targetFrom } from './switch-input.ts';
import { parseInput, type Tool, type ToolCall } from './tool.ts';

export interface EnvToolHooks<T> {
  /** Says whose call it is, and may refuse it. */
  identify(call: ToolCall): Promise<T>;
  /** Throws if the thread cannot be moved safely just now. */
  beforeSwitch?(thread: T): void;
  /** The model has been told where the thread is. */
  afterStatus?(thread: T): void;
  /** The agent waits for as long as a call takes. */
  readonly isPatient?: boolean;
  /** The `cmd` of a switch is under the same rules as the agent's own shell, and so needs no grant for `local`. */
  readonly isLocalFree?: boolean;
}

/** Leaves a client that gives up after 60 s the time to enter a lease that is ready at the last moment. */
const LEASE_WAIT_MS = 35_000;

export const MOVES_ONLY_YOU = 'It moves only you. A subagent starts where its parent is.';

const switchDescription = (tools: string) =>
  `Move ${tools} to an SSH host, a container here or on a host, or back to local. For work there, call this first ` +
  "instead of wrapping commands in ssh, scp or docker exec; then use your tools as usual, with that machine's paths. " +
  `${MOVES_ONLY_YOU} Make it the only call in its step.`;

/** `env_switch`, `env_sync`, `env_status`, `env_list` and `env_forward`, for every agent. */
export function envTools<T extends Thread>(service: ThreadService<T>, hooks: EnvToolHooks<T>): Tool[] {
  const { agent, entry, switcher, reports, workspaces, forwards, newPorts, environments, jobs } = service;
  const { identify, isPatient, isLocalFree } = hooks;
  const parts = { access: entry, switcher, workspaces, newPorts };
  const commandParts = { ...parts, agent, environments, jobs, isPatient, isLocalFree };

  /** Every result, an error too, starts with the target that the caller is in afterwards. */
  const labelled = (act: (thread: T, input: unknown, call: ToolCall) => Promise<string>): Tool['run'] =>
    async function run(input, call) {
      const thread = await identify(call);
      const text = await act(thread, input, call).catch((error: unknown) => {
        throw reworded(error, `[${thread.place.target.id}] ${messageOf(error)}`);
      });
      return [`[${thread.place.target.id}] ${text}`, ...workspaces.takeNews(thread)].join('\n');
    };

  function status(thread: T, notes?: readonly string[]): Promise<string> {
    hooks.afterStatus?.(thread);
    return reports.status(thread, notes);
  }

  return [
    {
      name: 'env_switch',
      description: switchDescription(agent.movedTools),
      mayRunCommands: true,
      input: switchInput,
      run: labelled(async (thread, raw, call) => {
        const { ask, signal, note, client } = call;
        const since = performance.now();
        const input = parseInput(switchInput, raw);
        const target = targetFrom(input, thread.place.target);
        hooks.beforeSwitch?.(thread);
        await refuseMisplacedContainer(entry, thread, target);
        note(`[${thread.place.target.id}] connecting to ${target.id}`);
        const { cwd, bring, setup, cmd } = input;
        const leaseWaitMs = isPatient || isPatientClient(client) ? undefined : LEASE_WAIT_MS;
        const move = { target, cwd, bring, setup, lease: leaseFrom(input), leaseWaitMs };
        const notes = await switcher.move(thread, { ...move, ask, signal, note });
        const { place } = thread;
        const switched = `Switched. ${await status(thread, notes)}`;
        if (cmd === undefined) return switched;
        return `${switched}\n${await runFirstCommand(cmd, { thread, place }, { ...call, since }, commandParts)}`;
      }),
    },
    {
      name: 'env_sync',
      description: 'Sync the project that you brought now, both ways, and list what changed. Seldom needed.',
      input: z.object({}),
      run: labelled(async (thread, _, call) => {
        await switcher.pending(thread)?.catch(dropError('waiting for a switch'));
        return workspaces.syncNow(thread, call);
      }),
    },
    {
      name: 'env_status',
      description: 'Show your current target, folder, shell, OS, user and sandbox.',
      effect: 'read',
      input: z.object({}),
      run: labelled(async (thread) => [await status(thread), ...forwards.list(thread).map(describeForward)].join('\n')),
    },
    {
      name: 'env_list',
      description:
        'List targets for env_switch: those in use, SSH hosts, templates, and the containers, pods and jobs where you are.',
      effect: 'read',
      input: z.object({}),
      run: labelled((thread, _, { ask }) => reports.list(thread, ask)),
    },
    forwardTool({ ...parts, identify }, forwards),
  ];
}
