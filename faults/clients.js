// The ways to drive envhop's tools. Each call resolves to the text that a model would get.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { addFile, envhopCall, PLAIN_MODEL } from '../lab/agent.js';
import { claudeEnvironment, installClaude, writeClaudeConfig } from '../lab/claude.js';
import { startClaudeModel } from '../lab/claude-model.js';
import { writeCodexConfig } from '../lab/lab.js';
import { connectMcp, sessionOf } from '../lab/mcp.js';
import { startModel } from '../lab/model.js';
import { installOpenCode, OPENCODE_ENVIRONMENT, writeOpenCodeConfig } from '../lab/opencode.js';
import { startAs } from './processes.js';
import { PATIENCE_MS, within } from './waiting.js';

export const CLI = 'The command line';
export const MCP = 'An MCP client';
export const CODEX_SHELL = 'Codex, `shell` runtime';
export const CODEX_OWN = 'Codex, `codex` runtime';
export const CLAUDE = 'Claude Code';
export const OPENCODE = 'OpenCode';

const ALLOW = ['local', 'ssh:*', 'ssh:*>docker:*'].flatMap((pattern) => ['--allow', pattern]);
/** Longer than the campaign waits, so that a time-out of the agent's hides no hang. */
const TIMEOUT_MS = 2 * PATIENCE_MS;

const STARTERS = {
  [MCP]: startMcp,
  [CODEX_SHELL]: (bed) => startCodex(bed, 'shell'),
  [CODEX_OWN]: (bed) => startCodex(bed, 'codex'),
  [CLAUDE]: startClaude,
  [OPENCODE]: startOpenCode,
};

export function installAgents(names) {
  if (names.includes(CLAUDE)) installClaude();
  if (names.includes(OPENCODE)) installOpenCode();
}

/** On a test bed that has had a client, it resumes that one's conversation. No call rejects, and none hangs unseen. */
export async function startClient(name, bed) {
  const client = await orHang(`Starting ${name}`, STARTERS[name](bed));
  return {
    ...client,
    close: () => orHang(`Ending ${name}`, client.close()),
    /** For a call that no fault strikes. */
    ask: (method, ...args) => orHang(`${method} ${JSON.stringify(args)}`, client[method](...args).catch(String)),
  };
}

async function orHang(what, work) {
  const ended = await within(
    PATIENCE_MS,
    work.then((result) => ({ result })),
  );
  if (!ended) throw new Error(`${what} hangs.`);
  return ended.result;
}

const updateOf = (paths, before, after) =>
  `*** Begin Patch\n${paths.map((path) => `*** Update File: ${path}\n@@\n-${before}\n+${after}\n`).join('')}*** End Patch`;

async function startMcp(bed) {
  const log = join(bed.user.home, 'stderr');
  bed.stderr = () => (existsSync(log) ? readFileSync(log, 'utf8') : '');
  const server = await connectMcp(['sh', '-c', `exec envhop mcp "$@" 2>>${log}`, 'sh', ...ALLOW], bed.user);
  const tool = async (name, input) => (await server.call(name, input, { thread: 'campaign' })).text;
  return {
    pid: server.pid,
    close: server.close,
    tool,
    write: (path, content) => tool('write_file', { path, content }),
    edit: (path, old_string, new_string) => tool('edit_file', { path, old_string, new_string }),
    patch: (...change) => tool('apply_patch', { patch: updateOf(...change) }),
    copy: (from, to) => tool('copy', { from, to }),
    async run(cmd) {
      let said = await tool('exec_command', { cmd });
      for (let last = said; /session_id \d/.test(last); said += `\n${last}`)
        last = await tool('write_stdin', { session_id: sessionOf(last) });
      return said;
    },
  };
}

async function startCodex(bed, runtime) {
  const model = await startModel();
  writeCodexConfig(bed.user, { url: model.url, model: PLAIN_MODEL, top: 'sandbox_mode = "danger-full-access"' });
  const resume = bed.thread ? ['resume', bed.thread] : [];
  const args = ['codex', ...ALLOW, '--runtime', runtime, 'exec', '--skip-git-repo-check', ...resume];
  return startAgent(bed, model, args, (agent) => ({
    tool: (name, input) => agent.call(envhopCall(name, input)),
    run: (cmd) => agent.shell(cmd, { login: false }),
    write: (path, content) => agent.patch(addFile(path, content.trimEnd())),
    edit: (path, before, after) => agent.patch(updateOf([path], before, after)),
  }));
}

async function startClaude(bed) {
  const model = await startClaudeModel();
  writeClaudeConfig(bed.user);
  Object.assign(bed.user.env, claudeEnvironment(model.url, bed.user.home));
  const resume = bed.thread ? ['--resume', bed.thread] : [];
  const args = [
    'claude',
    ...ALLOW,
    '--permission-mode=acceptEdits',
    '--allowedTools=Bash,mcp__envhop',
    ...resume,
    '-p',
  ];
  return startAgent(bed, model, args, (agent) => ({
    tool: agent.envhop,
    // Its result names the exit code only if that is not 0.
    async run(command) {
      const said = await agent.bash(command, { timeout: TIMEOUT_MS });
      const results = agent.body.messages.flatMap(({ content }) => content).filter((block) => block.tool_use_id);
      return results.at(-1).is_error ? said : `[Bash] exit 0\n${said}`;
    },
    // It changes no file that it has not read.
    read: (path) => agent.call('Read', { file_path: path, limit: 200 }),
    write: agent.write,
    edit: agent.edit,
  }));
}

async function startOpenCode(bed) {
  const model = await startClaudeModel();
  writeOpenCodeConfig(bed.user, model.url, { permission: 'allow', snapshot: false });
  Object.assign(bed.user.env, OPENCODE_ENVIRONMENT);
  const args = ['opencode', 'run', ...ALLOW, bed.hasConversation ? '--continue' : '--title=Scripted'];
  return startAgent(bed, model, args, (agent) => ({
    tool: (name, input) => agent.call(name, input),
    run: (command) => agent.call('bash', { command, timeout: TIMEOUT_MS }),
    write: (filePath, content) => agent.call('write', { filePath, content }),
    edit: (filePath, oldString, newString) => agent.call('edit', { filePath, oldString, newString }),
  }));
}

/** Starts a turn of a real agent, which lasts until `close`. `callsOf` gets the turn's scripted model. */
async function startAgent(bed, model, args, callsOf) {
  let onTurn;
  const turn = new Promise((resolve) => (onTurn = resolve));
  const { prompt } = model.turn((agent) => new Promise((endTurn) => onTurn({ agent, endTurn })));
  const { pid, output, ended } = startAs(bed.user, ['envhop', ...args, prompt]);
  bed.stderr = () => output.stderr;
  let isGone = false;
  const gone = ended.then(({ code }) => {
    isGone = true;
    model.close();
    throw new Error(`The agent has ended, and envhop with ${code}.`);
  });
  const { agent, endTurn } = await Promise.race([turn, gone]);
  Object.assign(bed, { thread: agent.thread, hasConversation: true });
  const calls = Object.entries(callsOf(agent)).map(([name, call]) => [
    name,
    (...input) => (isGone ? gone : Promise.race([gone, call(...input)])),
  ]);
  function close() {
    if (!isGone) endTurn();
    return ended;
  }
  return { ...Object.fromEntries(calls), pid, isAgent: true, close };
}
