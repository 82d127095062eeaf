import * as z from 'zod';
import { messageOf } from '../base/error.ts';
import type { Target } from '../hops/target.ts';
import type { Facts } from '../link/facts.ts';
import { switchInput, targetFrom } from './switch-input.ts';
import { parseInput, type Tool, type ToolCall } from './tool.ts';

/** The thread that made a call. */
export interface Caller {
  readonly target: () => Target;
  switchTo(target: Target, cwd: string | undefined): Promise<string>;
  status(): Promise<string>;
  list(): Promise<string>;
}

const switchDescription = (
  tools: string,
) => `Move ${tools} to an SSH host, a Docker container, a container on a host, or back \
to local. Whenever work belongs on a server or in a container, call this first instead of wrapping commands in ssh, scp \
or docker exec; then use your tools as usual, with that machine's paths. To work in a new container, switch to its host, \
start it detached, then switch into it. It moves only you: each subagent starts where its parent is and switches for \
itself. Make it the only call in its step.`;

export const factsLine = (cwd: string, shell: string, { os, cpu, user }: Facts): string =>
  `Folder ${cwd}, shell ${shell}, OS ${os} ${cpu}, user ${user}.`;

/** `moved` names the tools that follow a switch. */
export function envTools(callerOf: (call: ToolCall) => Promise<Caller>, moved: string): Tool[] {
  /** Every result, an error too, starts with the target that the caller is in afterwards. */
  const labelled = (act: (caller: Caller, input: unknown) => Promise<string>): Tool['run'] =>
    async function run(input, call) {
      const caller = await callerOf(call);
      const text = await act(caller, input).catch((error: unknown) => {
        throw new Error(`[${caller.target().id}] ${messageOf(error)}`, { cause: error });
      });
      return `[${caller.target().id}] ${text}`;
    };

  return [
    {
      name: 'env_switch',
      description: switchDescription(moved),
      input: switchInput,
      run: labelled(async (caller, raw) => {
        const input = parseInput(switchInput, raw);
        return caller.switchTo(targetFrom(input, caller.target()), input.cwd || undefined);
      }),
    },
    {
      name: 'env_status',
      description: 'Show where your tools run now: target, folder, shell, OS, user and sandbox.',
      effect: 'read',
      input: z.object({}),
      run: labelled((caller) => caller.status()),
    },
    {
      name: 'env_list',
      description:
        "List targets for env_switch: those in use, the user's SSH hosts, and the containers, pods and jobs where you are.",
      effect: 'read',
      input: z.object({}),
      run: labelled((caller) => caller.list()),
    },
  ];
}
