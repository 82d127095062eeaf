import { isatty } from 'node:tty';
import { messageOf } from '../../base/error.ts';
import { requireGrant } from '../../policy/agent.ts';
import { provideCodex } from '../../sandbox/codex.ts';
import { commandOptions, parseVariable } from '../../sandbox/command.ts';
import { sandboxTarget } from '../../sandbox/container.ts';
import { saveToStore } from '../../sandbox/linking.ts';
import { parseSandboxName } from '../../sandbox/name.ts';
import { openSandbox } from '../../sandbox/sandbox.ts';
import { runAttached, runOnTerminal } from '../attach.ts';
import { parseFlags, splitAtCommand, UsageError } from '../usage.ts';
import { ON, onHost, report } from './on-host.ts';

export async function runInSandbox(args: string[]): Promise<number> {
  const { values, name, argv } = parseArguments(args);
  const variables = new Map(values.env.map(parseVariable));
  const request = {
    name,
    image: values.image,
    workspace: values.workspace,
    dockerArgs: values['docker-arg'],
    variables: values.env.filter((text) => !text.includes('=')),
  };
  return onHost(values.on, async (host, machines) => {
    await requireGrant(sandboxTarget(host.machine.target, name));
    const inside = await openSandbox(machines, host, request, report);
    if (values.codex || argv[0] === 'codex') await provideCodex(machines, inside, report);
    const options = commandOptions(variables);
    const hasTerminal = isatty(0) && isatty(1);
    const status = await (hasTerminal ? runOnTerminal(inside, argv, options) : runAttached(inside, argv, options));
    // The command may have removed its own container, and its status is what the caller wants.
    if (!inside.failure) await saveToStore(inside).catch((error) => report(messageOf(error)));
    return status;
  });
}

function parseArguments(args: string[]) {
  const [words, argv] = splitAtCommand(args);
  const own: string[] = [];
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    // Its value looks like a flag, which the parser takes only behind "=".
    own.push(word === '--docker-arg' && words.length > 0 ? `${word}=${words.shift()}` : word);
  }
  const { values, positionals } = parseFlags('sandbox', own, {
    ...ON,
    image: { type: 'string' },
    workspace: { type: 'string' },
    env: { type: 'string', multiple: true, default: [] },
    'docker-arg': { type: 'string', multiple: true, default: [] },
    codex: { type: 'boolean' },
  });
  const [name] = positionals;
  if (name === undefined || positionals.length > 1 || argv.length === 0) {
    throw new UsageError('Write it as: envhop sandbox run NAME --image IMAGE [OPTIONS] -- COMMAND [ARG...]');
  }
  for (const flag of ['image', 'workspace'] as const) {
    if (values[flag] === '') throw new UsageError(`--${flag} is empty. Give it a value, or leave it out.`);
  }
  return { values, name: parseSandboxName(name), argv };
}
