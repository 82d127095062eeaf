import { version } from '../../package.json';
import { Command, type CommandFile } from './command.ts';

const TARGETS = `
A target is local, or hops joined by + or a quoted >:
  ssh:box    ssh:dev@box:2222    docker:app    ssh:box+docker:app

See \`envhop COMMAND --help\` for more.`;

/** Declares each command's name. Its file declares the rest, and is loaded with its work only when it is used. */
export function createProgram(): Command {
  const program = new Command('envhop')
    .description("envhop moves a coding agent's tools to an SSH host, a container, or a container on a host.")
    .version(version, '-V, --version', 'Print the version')
    .helpOption('-h, --help', 'Print this help')
    .helpCommand(false)
    .configureHelp({ subcommandTerm })
    .configureOutput({ getOutHelpWidth: () => Math.min(process.stdout.columns || 120, 120) })
    .addHelpText('after', TARGETS)
    .enablePositionalOptions()
    .exitOverride()
    .hook('preSubcommand', async (_, command) => void (command instanceof Command && (await command.load())));
  const add = (name: string, summary: string, load: () => Promise<CommandFile>) =>
    program.subcommand(name, summary).declaredIn(load);

  program.commandsGroup('Agents:');
  add('codex', 'Run Codex, able to switch each thread to a target', () => import('./commands/codex.ts'));
  add('claude', 'The same for Claude Code', () => import('./commands/claude.ts'));
  add('opencode', 'The same for OpenCode', () => import('./commands/opencode.ts'));
  add('mcp', 'Serve the tools to any MCP client', () => import('./commands/mcp.ts'));
  add('status', 'Show the running threads, their targets and links', () => import('./commands/status.ts'));
  add('switch', 'Move a running thread to a target', () => import('./commands/switch.ts'));
  add('log', 'Show what agents did, and where', () => import('./commands/log.ts'));
  add('jobs', 'List, tail and end the commands that still run in targets', () => import('./commands/jobs.ts'));
  add('disconnect', 'Close the connections that keep_connection kept open', () => import('./commands/disconnect.ts'));
  add('login', 'Answer a password prompt for an envhop that has no terminal', () => import('./commands/login.ts'));

  program.commandsGroup('Workspaces:');
  add('run', 'Push, run a command in the copy, and bring its results home', () => import('./commands/run.ts'));
  add('push', 'Copy this project to a target, or send what has changed', () => import('./commands/push.ts'));
  add('pull', "Bring the copy's changes home", () => import('./commands/pull.ts'));
  add('diff', 'Show what a pull would change', () => import('./commands/diff.ts'));
  add('undo', 'Take back the last pull', () => import('./commands/undo.ts'));

  program.commandsGroup('Leases:');
  add('new', 'Create a container, pod or allocation that ends by itself', () => import('./commands/new.ts'));
  add('leases', 'List them', () => import('./commands/leases.ts'));
  add('rm', "Bring a lease's changes home, and remove it", () => import('./commands/rm.ts'));

  program.commandsGroup('Grants:');
  add('allow', 'Let agents enter the targets that match a pattern', () => import('./commands/allow.ts'));
  add('deny', 'Keep agents out of them, whatever else allows it', () => import('./commands/deny.ts'));
  add('revoke', 'Remove what was allowed or denied', () => import('./commands/revoke.ts'));
  add('grants', 'List what is allowed and denied', () => import('./commands/grants.ts'));

  program.commandsGroup('Targets:');
  add('exec', 'Run one command in a target', () => import('./commands/exec.ts'));
  add('shell', 'Open a terminal in a target', () => import('./commands/shell.ts'));
  add('cp', 'Copy files or folders between targets', () => import('./commands/cp.ts'));
  add('ssh-config', 'Print the ssh config that makes NAME.envhop a host', () => import('./commands/ssh-config.ts'));
  add('ssh-proxy', 'Serve such a host to ssh, as its ProxyCommand', () => import('./commands/ssh-proxy.ts'));
  add('forward', 'Reach a port in a target from this machine', () => import('./commands/forward.ts'));
  add('targets', 'List hosts and running containers', () => import('./commands/targets.ts'));
  add('doctor', 'Check a target hop by hop', () => import('./commands/doctor.ts'));
  add('clean', "Remove envhop's own files from a target", () => import('./commands/clean.ts'));

  program.commandsGroup('Sandboxes:');
  add('sandbox', "Run a container whose agent's conversations stay on the host", () => import('./commands/sandbox.ts'));
  add('sessions', 'List the conversations kept from sandboxes', () => import('./commands/sessions.ts'));

  program.commandsGroup('Workers:');
  add('worker', 'Start, brief and watch guarded workers', () => import('./commands/worker.ts'));
  add('guard', "Judge a worker's command, as a hook", () => import('./commands/guard.ts'));
  add('handoff', "Validate a worker's handoff", () => import('./commands/handoff.ts'));
  add('land', "Check a worker's branch, and merge it", () => import('./commands/land.ts'));

  program.commandsGroup('Help:');
  add('completion', 'Print completion for bash, zsh or fish', () => import('./commands/completion.ts'));
  add('help', "Print a command's help", () => import('./commands/help.ts'));
  return program;
}

/** In a list of commands, arguments say more than commander's "[options]". */
function subcommandTerm(command: Command): string {
  const names = [command.name(), ...command.aliases()].join('|');
  return `${names} ${command.usage().replace('[options]', '').trim()}`.trim();
}
