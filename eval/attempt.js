import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { ROOT } from '../lab/programs.js';

const CALLS = ['command_execution', 'file_change', 'image_view', 'mcp_tool_call', 'web_search'];
const PATIENCE_MS = 15 * 60_000;

/** The two ways to start Codex. All else is the same, the prompt too. */
export const SIDES = {
  plain: () => ['codex'],
  envhop: ({ hosts, name }) => [
    ...[process.execPath, join(ROOT, 'dist/envhop.cjs'), 'codex'],
    ...hosts.flatMap((host) => ['--allow', `ssh:${host}`, '--allow', `ssh:${host}>docker:${name}`]),
  ],
};

/** Gives Codex one prompt, in the folder `cwd`. Returns its answer, its calls and the tokens that its API reported. */
export async function attempt([program, ...args], prompt, { cwd, env, codexArgs = [], signal }) {
  const flags = ['--json', '--ephemeral', '--skip-git-repo-check', '--sandbox', 'danger-full-access', ...codexArgs];
  // A subagent's tokens and calls are missing from what `codex exec` reports.
  const words = [...args, 'exec', ...flags, '--', `${prompt} Use no subagents.`];
  const child = spawn(program, words, { cwd, env, signal, timeout: PATIENCE_MS, stdio: ['ignore', 'pipe', 'pipe'] });
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  return outcomeOf(stdout.match(/^\{.*\}$/gm)?.map((line) => JSON.parse(line)) ?? [], stderr);
}

function outcomeOf(events, stderr) {
  const usage = events.find(({ type }) => type === 'turn.completed')?.usage;
  if (!usage) return { fault: events.findLast(({ error }) => error)?.error.message ?? (stderr.trim() || 'no output') };
  const items = events.filter(({ type }) => type === 'item.completed').map(({ item }) => item);
  return {
    answer: items.findLast(({ type }) => type === 'agent_message')?.text ?? '',
    calls: items.filter(({ type }) => CALLS.includes(type)).length,
    input: usage.input_tokens,
    cached: usage.cached_input_tokens,
    output: usage.output_tokens,
  };
}
