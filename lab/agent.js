// One turn of the scripted model, as a script sees it: each call is a model step and returns the tool's text.
import { randomUUID } from 'node:crypto';

/** Calls tools from code cells, and has subagents that must name their environment. */
export const CODE_MODEL = 'gpt-6.3-astra';
/** Calls tools directly, and has subagents that switch like a main thread. */
export const PLAIN_MODEL = 'gpt-5.5';

export const message = (text) => ({
  type: 'message',
  id: `msg_${randomUUID()}`,
  role: 'assistant',
  content: [{ type: 'output_text', text }],
});

export const functionCall = (name, args, namespace) => ({
  type: 'function_call',
  call_id: `call_${randomUUID()}`,
  name,
  namespace,
  arguments: JSON.stringify(args),
});

const customCall = (name, input) => ({ type: 'custom_tool_call', call_id: `call_${randomUUID()}`, name, input });

export const cell = (source) => customCall('exec', source);

export const envhopCall = (name, args = {}) => functionCall(name, args, 'mcp__envhop');

export function addFile(path, text, environmentId) {
  const where = environmentId ? [`*** Environment ID: ${environmentId}`] : [];
  const lines = text.split('\n').map((line) => `+${line}`);
  return ['*** Begin Patch', ...where, `*** Add File: ${path}`, ...lines, '*** End Patch'].join('\n');
}

export class Agent {
  #request;
  #onRequest;

  constructor(request) {
    this.#request = request;
    this.thread = request.thread;
    this.headers = request.headers;
    this.usesCells = request.body.model === CODE_MODEL;
  }

  /** The latest request that Codex sent to the model. */
  get body() {
    return this.#request.body;
  }

  /** What Codex and its hooks have told the model, apart from tool results. */
  get told() {
    return this.body.input
      .filter((item) => item.role === 'developer' && item.content)
      .map((item) => textOf(item.content));
  }

  receive(request) {
    this.#request = request;
    this.#onRequest();
  }

  finish(text) {
    this.#request.reply([message(text)]);
  }

  /** Sends the calls in one model step and returns the text of each result. */
  async step(...calls) {
    await new Promise((resolve) => {
      this.#onRequest = resolve;
      this.#request.reply(calls);
    });
    const results = this.body.input.filter((item) => item.type?.endsWith('_call_output'));
    return calls.map((call) => textOf(results.find((result) => result.call_id === call.call_id)?.output ?? ''));
  }

  async call(item) {
    const [result] = await this.step(item);
    return result;
  }

  shellCall(cmd, options = {}) {
    const args = { cmd, yield_time_ms: 30_000, ...options };
    return this.usesCells ? awaitInCell('exec_command', args) : functionCall('exec_command', args);
  }

  patchCall(patch) {
    return this.usesCells ? awaitInCell('apply_patch', patch) : customCall('apply_patch', patch);
  }

  spawnCall(prompt, name = 'helper') {
    return this.usesCells
      ? functionCall('spawn_agent', { task_name: name, message: prompt, fork_turns: 'none' }, 'collaboration')
      : functionCall('spawn_agent', { message: prompt }, 'multi_agent_v1');
  }

  switch = (target, more = {}) => this.call(envhopCall('env_switch', { target, ...more }));
  status = () => this.call(envhopCall('env_status'));
  list = () => this.call(envhopCall('env_list'));
  shell = (cmd, options) => this.call(this.shellCall(cmd, options));
  patch = (patch) => this.call(this.patchCall(patch));
  spawn = (prompt, name) => this.call(this.spawnCall(prompt, name));

  type(session_id, chars) {
    const args = { session_id, chars, yield_time_ms: 500 };
    return this.call(this.usesCells ? awaitInCell('write_stdin', args) : functionCall('write_stdin', args));
  }

  image(path, options = {}) {
    const args = { path, ...options };
    if (!this.usesCells) return this.call(functionCall('view_image', args));
    return this.call(cell(`image(await tools.view_image(${JSON.stringify(args)}))`));
  }
}

function awaitInCell(tool, input) {
  const call = `const result = await tools.${tool}(${JSON.stringify(input)});`;
  return cell(`// @exec: {"yield_time_ms": 120000}\n${call}\ntext(result.output ?? result);`);
}

function textOf(content) {
  if (typeof content === 'string') return content;
  return content.map((part) => part.text ?? part.image_url).join('\n');
}
