import { EnvhopError } from '../../base/error.ts';
import { refuseAgent } from '../../policy/agent.ts';
import { findContainer } from '../../sandbox/container.ts';
import { forgetRuns } from '../../sandbox/last-run.ts';
import { parseSandboxName } from '../../sandbox/name.ts';
import { removeSandbox } from '../../sandbox/sandbox.ts';
import { deleteStore, requireStore } from '../../sandbox/store.ts';
import { type Command, repeatable } from '../command.ts';
import { warn } from '../print.ts';
import { importIntoSandbox } from '../sandbox/import.ts';
import { listSandboxes } from '../sandbox/list.ts';
import { onHost } from '../sandbox/on-host.ts';
import { resumeSandbox } from '../sandbox/resume.ts';
import { runInSandbox } from '../sandbox/run.ts';
import { UsageError } from '../usage.ts';

export function declare(command: Command): void {
  const examples = [
    'envhop sandbox run app --image debian --workspace . -- codex login --device-auth',
    'envhop sandbox run app -- codex --sandbox danger-full-access',
    'envhop sandbox resume app',
    'envhop sandbox run train --on ssh:gpu --image ubuntu --docker-arg --gpus=all --codex -- bash',
  ];
  const verb = (name: string, summary: string) =>
    command.subcommand(name, summary).option('--on <target>', 'Whose Docker engine and folders to use', 'local');
  command
    .description(
      'Runs a command in a container whose Codex and Claude Code conversations, and nothing else, stay on the host. ' +
        'The container is reused until it is removed. `envhop sessions` lists what is kept.',
    )
    .examples(...examples);
  withRunOptions(verb('run', 'Run a command in a sandbox, which is made at first use').argument('<name>'))
    .option('--codex', "Copy this machine's Codex in if the image has none, as for the command codex")
    .option('--claude', 'The same for Claude Code')
    .commandAfterDashes('required')
    .examples(...examples)
    .runs(runInSandbox);
  withRunOptions(
    command
      .subcommand('resume', "Go on with a sandbox's last conversation, also after removal")
      .argument('<name>')
      .argument('[id]', "Another conversation's id, or enough of its start")
      .option('--on <target>', 'Its host, if not the one on which it last ran'),
  )
    .option('--take-over', 'First end a Codex that still has the conversation open')
    .commandAfterDashes('optional')
    .usage('[options] <name> [id] [-- <agent flags...>]')
    .examples('envhop sandbox resume app', 'envhop sandbox resume app 01a2c5a4 -- --model gpt-5')
    .runs(resumeSandbox);
  verb('ls', 'List the sandboxes')
    .option('--json', 'Print an array of {name, state, target, image, workspace, store}')
    .runs(listSandboxes);
  verb('rm', 'Remove the container, and keep its conversations').argument('<name>').runs(remove);
  verb('import', "Add the conversations in an agent's home, such as ~/.codex, or on another machine")
    .argument('<name>')
    .argument('[dir]', "An agent's home or a store; also TARGET:PATH")
    .option('--from <target>', 'The machine that has the folder, or with no folder a sandbox of this name')
    .examples('envhop sandbox import app ~/.codex', 'envhop sandbox import app --from ssh:gpu')
    .runs(importIntoSandbox);
  verb('forget', 'Delete its conversations for good').argument('<name>').option('--yes', 'Confirm that').runs(forget);
}

const withRunOptions = (command: Command): Command =>
  command
    .option('--image <image>', 'What to make the container from, if not what it was last made from')
    .option('--workspace <dir>', 'Mount this folder as the working folder, /workspace')
    .option('--env <name>', 'Pass a variable to this command; also NAME=VALUE; repeatable', repeatable)
    .option('--docker-arg <word>', 'Pass one word to `docker run`, such as --gpus=all; repeatable', repeatable)
    .takesFlagAsValue('--docker-arg');

function remove(text: string, { on }: { on: string }): Promise<number> {
  const name = parseSandboxName(text);
  return onHost(on, async (host, machines) => {
    const removed = await removeSandbox(machines, host, name, warn);
    if (!removed) await requireStore(host, name);
    console.log(`${removed ? `Removed ${name}` : `${name} was removed already`}. Its conversations are kept.`);
    return 0;
  });
}

function forget(text: string, { on, yes }: { on: string; yes?: true }): Promise<number> {
  const name = parseSandboxName(text);
  refuseAgent('`envhop sandbox forget`');
  if (!yes) throw new UsageError(`This deletes every conversation of ${name}, for good. To go on, add --yes.`);
  return onHost(on, async (host) => {
    await requireStore(host, name);
    if (await findContainer(host, name)) {
      const advice = 'Remove it first, with `envhop sandbox rm`.';
      throw new EnvhopError('conflict', `The sandbox ${name} still has a container. ${advice}`);
    }
    await deleteStore(host, name);
    await forgetRuns(host.machine.target, name);
    console.log(`Deleted the history of ${name}.`);
    return 0;
  });
}
