import { isatty } from 'node:tty';
import { requireGrant } from '../../actions/enter.ts';
import { messageOf } from '../../base/error.ts';
import type { Machine } from '../../machine/machine.ts';
import type { Machines } from '../../machine/machines.ts';
import { conversingAgent } from '../../sandbox/agent-commands.ts';
import { provideClaude } from '../../sandbox/claude.ts';
import { provideCodex } from '../../sandbox/codex.ts';
import { commandOptions, namesOf, parseVariable } from '../../sandbox/command.ts';
import { sandboxTarget } from '../../sandbox/container.ts';
import type { Host } from '../../sandbox/host.ts';
import { type Launch, rememberRun } from '../../sandbox/last-run.ts';
import { saveToStore } from '../../sandbox/linking.ts';
import { parseSandboxName, type SandboxName } from '../../sandbox/name.ts';
import { openSandbox } from '../../sandbox/sandbox.ts';
import { runAttached, runOnTerminal } from '../attach.ts';
import { warn } from '../print.ts';
import { UsageError } from '../usage.ts';
import { onHost } from './on-host.ts';

export interface RunOptions {
  readonly image?: string;
  readonly workspace?: string;
  readonly env?: string[];
  readonly dockerArg?: string[];
  readonly codex?: true;
  readonly claude?: true;
  readonly argv: string[];
}

export async function runInSandbox(text: string, given: RunOptions & { on: string }): Promise<number> {
  const { on, env = [], argv } = given;
  refuseEmptyChoices(given);
  const name = parseSandboxName(text);
  const variables = new Map(env.map(parseVariable));
  const conversing = conversingAgent(argv);
  return onHost(on, async (host, machines) => {
    const inside = await prepareSandbox(machines, host, name, given, conversing && { ...conversing, ...namesOf(env) });
    return runInside(inside, argv, variables);
  });
}

export function refuseEmptyChoices({ image, workspace }: RunOptions): void {
  for (const [flag, value] of Object.entries({ image, workspace })) {
    if (value === '') throw new UsageError(`--${flag} is empty. Give it a value, or leave it out.`);
  }
}

/** Opens the sandbox, copies in the agent that the command needs, and notes the run for a later resume. */
export async function prepareSandbox(
  machines: Machines,
  host: Host,
  name: SandboxName,
  { image, workspace, env = [], dockerArg: dockerArgs = [], codex, claude, argv: [program] }: RunOptions,
  launch: Launch | undefined,
): Promise<Machine> {
  await requireGrant(sandboxTarget(host.machine.target, name));
  const request = { name, image, workspace, dockerArgs, variables: namesOf(env).variables };
  const inside = await openSandbox(machines, host, request, warn);
  if (codex || program === 'codex') await provideCodex(machines, inside, warn);
  if (claude || program === 'claude') await provideClaude(machines, inside, warn);
  await rememberRun(host.machine.target, name, launch).catch((error) => warn(messageOf(error)));
  // A copy that broke off went on over a new link.
  return machines.to(inside.target);
}

export async function runInside(inside: Machine, argv: readonly string[], variables: ReadonlyMap<string, string>) {
  const options = commandOptions(variables);
  const hasTerminal = isatty(0) && isatty(1);
  const status = await (hasTerminal ? runOnTerminal(inside, argv, options) : runAttached(inside, argv, options));
  // The command may have removed its own container, and its status is what the caller wants.
  if (!inside.failure) await saveToStore(inside).catch((error) => warn(messageOf(error)));
  return status;
}
