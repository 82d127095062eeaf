import { isatty } from 'node:tty';
import { messageOf } from '../../base/error.ts';
import { provideCodex } from '../../sandbox/codex.ts';
import { commandOptions, parseVariable } from '../../sandbox/command.ts';
import { sandboxTarget } from '../../sandbox/container.ts';
import { saveToStore } from '../../sandbox/linking.ts';
import { parseSandboxName } from '../../sandbox/name.ts';
import { openSandbox } from '../../sandbox/sandbox.ts';
import { runAttached, runOnTerminal } from '../attach.ts';
import { requireGrant } from '../enter.ts';
import { warn } from '../print.ts';
import { UsageError } from '../usage.ts';
import { onHost } from './on-host.ts';

interface Options {
  readonly on: string;
  readonly image?: string;
  readonly workspace?: string;
  readonly env?: string[];
  readonly dockerArg?: string[];
  readonly codex?: true;
  readonly argv: string[];
}

export async function runInSandbox(text: string, given: Options): Promise<number> {
  const { on, image, workspace, env = [], dockerArg: dockerArgs = [], codex, argv } = given;
  for (const [flag, value] of Object.entries({ image, workspace })) {
    if (value === '') throw new UsageError(`--${flag} is empty. Give it a value, or leave it out.`);
  }
  const name = parseSandboxName(text);
  const variables = new Map(env.map(parseVariable));
  const request = { name, image, workspace, dockerArgs, variables: env.filter((word) => !word.includes('=')) };
  return onHost(on, async (host, machines) => {
    await requireGrant(sandboxTarget(host.machine.target, name));
    const inside = await openSandbox(machines, host, request, warn);
    if (codex || argv[0] === 'codex') await provideCodex(machines, inside, warn);
    const options = commandOptions(variables);
    const hasTerminal = isatty(0) && isatty(1);
    const status = await (hasTerminal ? runOnTerminal(inside, argv, options) : runAttached(inside, argv, options));
    // The command may have removed its own container, and its status is what the caller wants.
    if (!inside.failure) await saveToStore(inside).catch((error) => warn(messageOf(error)));
    return status;
  });
}
