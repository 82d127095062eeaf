/** Every command, by what it is for. Each is the file of its name in `commands/`. */
const GROUPS: Record<string, Record<string, string>> = {
  Agents: {
    codex: 'Run Codex, able to switch each thread to a target',
    claude: 'The same for Claude Code',
    mcp: 'Serve the tools to any MCP client',
    status: 'Show the running threads, their targets and links',
    switch: 'Move a running thread to a target',
    log: 'Show what agents did, and where',
    jobs: 'List, tail and end the commands that still run in targets',
    login: 'Answer a password prompt for an envhop that has no terminal',
  },
  Grants: {
    allow: 'Let agents enter the targets that match a pattern',
    deny: 'Keep agents out of them, whatever else allows it',
    revoke: 'Remove what was allowed or denied',
    grants: 'List what is allowed and denied',
  },
  Targets: {
    exec: 'Run one command in a target',
    shell: 'Open a terminal in a target',
    cp: 'Copy files or folders between targets',
    targets: 'List hosts and running containers',
    doctor: 'Check a target hop by hop',
    clean: "Remove envhop's own files from a target",
    completion: 'Print completion for bash, zsh or fish',
  },
  Sandboxes: {
    sandbox: "Run a container whose agent's conversations stay on the host",
    sessions: 'List the conversations kept from sandboxes',
  },
  Workers: {
    worker: 'Start, brief and watch guarded workers',
    guard: "Judge a worker's command, as a hook",
    handoff: "Validate a worker's handoff",
    land: "Check a worker's branch, and merge it",
  },
};

export const COMMAND_NAMES: readonly string[] = Object.values(GROUPS).flatMap(Object.keys);

export function overview(): string {
  const groups = Object.entries(GROUPS).map(([title, commands]) =>
    [title, ...Object.entries(commands).map(([name, summary]) => `  ${name.padEnd(12)}${summary}`)].join('\n'),
  );
  return `envhop moves a coding agent's tools to an SSH host, a container, or a container on a host.

Usage: envhop COMMAND [ARGS...]

${groups.join('\n\n')}

A target is local, or hops joined by + or a quoted >:
  ssh:box    ssh:dev@box:2222    docker:app    ssh:box+docker:app

See \`envhop COMMAND --help\` for more.`;
}
