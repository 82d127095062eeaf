// One turn of Claude Code's scripted model, as a script sees it: each call is a model step and returns the tool's text.
import { randomUUID } from 'node:crypto';

export const toolUse = (name, input = {}) => ({
  type: 'tool_use',
  id: `toolu_${randomUUID().replaceAll('-', '')}`,
  name,
  input,
});

export const envhopUse = (name, input) => toolUse(`mcp__envhop__${name}`, input);

export class ClaudeAgent {
  #request;
  #awaited;

  constructor(request) {
    this.#request = request;
    /** The session's id, which its subagents share. */
    this.thread = request.thread;
  }

  /** The latest request that Claude Code sent to the model. */
  get body() {
    return this.#request.body;
  }

  /** All that the model has been sent, as one text. */
  get told() {
    return JSON.stringify([this.body.system, this.body.messages]);
  }

  /** Takes the request if it answers this agent's calls. */
  receive(request) {
    if (!this.#awaited || !resultOf(request.body, this.#awaited.call)) return false;
    this.#request = request;
    this.#awaited.resolve();
    this.#awaited = undefined;
    return true;
  }

  finish(text) {
    this.#request.reply([{ type: 'text', text }]);
  }

  /** Sends the calls in one model step and returns the text of each result. */
  async step(...calls) {
    await new Promise((resolve) => {
      this.#awaited = { call: calls[0], resolve };
      this.#request.reply(calls);
    });
    return calls.map((call) => textOf(resultOf(this.body, call)?.content ?? ''));
  }

  async call(name, input) {
    const [result] = await this.step(toolUse(name, input));
    return result;
  }

  envhop = (name, input) => this.call(`mcp__envhop__${name}`, input);
  switch = (target, more = {}) => this.envhop('env_switch', { target, ...more });
  exec = (cmd, more = {}) => this.envhop('exec_command', { cmd, yield_time_ms: 30_000, ...more });
  bash = (command, more = {}) => this.call('Bash', { command, ...more });
  read = (path) => this.call('Read', { file_path: path });
  write = (path, content) => this.call('Write', { file_path: path, content });
  edit = (path, before, after) => this.call('Edit', { file_path: path, old_string: before, new_string: after });
  spawn = (prompt, type = 'general-purpose') =>
    this.call('Agent', { description: 'A scripted task', prompt, subagent_type: type });
}

const resultOf = ({ messages }, { id }) =>
  messages.flatMap((message) => message.content).find((block) => block.tool_use_id === id);

function textOf(content) {
  if (typeof content === 'string') return content;
  return content.map((block) => block.text ?? `[${block.type}]`).join('\n');
}
