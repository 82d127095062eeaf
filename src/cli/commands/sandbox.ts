import { EnvhopError } from '../../base/error.ts';
import { refuseAgent } from '../../policy/agent.ts';
import { findContainer } from '../../sandbox/container.ts';
import { importState } from '../../sandbox/import.ts';
import { parseSandboxName } from '../../sandbox/name.ts';
import { removeSandbox } from '../../sandbox/sandbox.ts';
import { deleteStore, requireStore } from '../../sandbox/store.ts';
import { listSandboxes } from '../sandbox/list.ts';
import { conversations, ON, onHost, report } from '../sandbox/on-host.ts';
import { runInSandbox } from '../sandbox/run.ts';
import { parseFlags, UsageError } from '../usage.ts';

export const HELP = `Usage: envhop sandbox run NAME --image IMAGE [OPTIONS] -- COMMAND [ARG...]
       envhop sandbox ls [--json]
       envhop sandbox rm NAME             Remove the container, and keep its conversations
       envhop sandbox import NAME FOLDER  Add those in an agent's home, such as ~/.codex
       envhop sandbox forget NAME --yes   Delete its conversations for good

Runs a command in a container whose Codex and Claude Code conversations, and nothing else, stay on the host.
The container is reused until it is removed. \`envhop sessions\` lists what is kept.

  --on TARGET        Whose Docker engine and folders to use, for any of these; default local
  --workspace DIR    Mount this folder as the working folder, /workspace
  --env NAME         Pass a variable to this command; also NAME=VALUE; repeatable
  --docker-arg WORD  Pass one word to \`docker run\`, such as --gpus=all; repeatable
  --codex            Copy this machine's Codex in if the image has none, as for the command codex

  envhop sandbox run app --image debian --workspace . -- codex login --device-auth
  envhop sandbox run app -- codex --sandbox danger-full-access
  envhop sandbox run train --on ssh:gpu --image ubuntu --docker-arg --gpus=all --codex -- bash`;

const VERBS = new Map([
  ['run', runInSandbox],
  ['ls', listSandboxes],
  ['rm', remove],
  ['import', importFolder],
  ['forget', forget],
]);

export async function run([verb = '', ...args]: string[]): Promise<number> {
  const act = VERBS.get(verb);
  if (!act)
    throw new UsageError(`Follow it with one of ${[...VERBS.keys()].join(', ')}. See \`envhop sandbox --help\`.`);
  if (args[0] !== '--help' && args[0] !== '-h') return act(args);
  console.log(HELP);
  return 0;
}

async function remove(args: string[]): Promise<number> {
  const { values, positionals } = parseFlags('sandbox', args, ON);
  const name = nameIn(positionals, 1, 'rm NAME');
  return onHost(values.on, async (host, machines) => {
    const removed = await removeSandbox(machines, host, name, report);
    if (!removed) await requireStore(host, name);
    console.log(`${removed ? `Removed ${name}` : `${name} was removed already`}. Its conversations are kept.`);
    return 0;
  });
}

async function importFolder(args: string[]): Promise<number> {
  const { values, positionals } = parseFlags('sandbox', args, ON);
  const name = nameIn(positionals, 2, 'import NAME FOLDER');
  const { imported, present } = await onHost(values.on, (host) => importState(host, name, positionals[1] ?? ''));
  const skipped = present > 0 ? `; ${present} ${present === 1 ? 'was' : 'were'} there already` : '';
  console.log(`Imported ${conversations(imported)} into ${name}${skipped}.`);
  return 0;
}

async function forget(args: string[]): Promise<number> {
  const { values, positionals } = parseFlags('sandbox', args, { ...ON, yes: { type: 'boolean' } });
  const name = nameIn(positionals, 1, 'forget NAME --yes');
  refuseAgent('`envhop sandbox forget`');
  if (!values.yes) throw new UsageError(`This deletes every conversation of ${name}, for good. To go on, add --yes.`);
  return onHost(values.on, async (host) => {
    await requireStore(host, name);
    if (await findContainer(host, name)) {
      throw new EnvhopError(`The sandbox ${name} still has a container. Remove it first, with \`envhop sandbox rm\`.`);
    }
    await deleteStore(host, name);
    console.log(`Deleted the history of ${name}.`);
    return 0;
  });
}

function nameIn(positionals: string[], count: number, usage: string) {
  if (positionals.length !== count) throw new UsageError(`Write it as: envhop sandbox ${usage} [--on TARGET]`);
  return parseSandboxName(positionals[0] ?? '');
}
