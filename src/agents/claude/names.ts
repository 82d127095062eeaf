// What Claude Code calls its tools, and envhop's.

export const SERVER_NAME = 'envhop';
export const TOOL_PREFIX = `mcp__${SERVER_NAME}__`;

/** Built-in tools that act on this machine, and what takes the place of each in a target. */
export const LOCAL_TOOLS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    exec_command: ['Bash', 'PowerShell', 'Monitor', 'EnterWorktree', 'ExitWorktree'],
    read_file: ['Read'],
    write_file: ['Write'],
    edit_file: ['Edit', 'MultiEdit', 'NotebookEdit'],
    search: ['Glob', 'Grep', 'LSP'],
  }).flatMap(([ours, theirs]) => theirs.map((name) => [name, TOOL_PREFIX + ours] as const)),
);

/** Tools that may start a subagent. */
export const SPAWNING_TOOLS = ['Agent', 'Task', 'Workflow', 'Skill'];
