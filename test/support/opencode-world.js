// A new user with real OpenCode and a scripted model.
import { startClaudeModel } from '../../lab/claude-model.js';
import { installOpenCode, OPENCODE_ENVIRONMENT, writeOpenCodeConfig } from '../../lab/opencode.js';
import { newPerson } from './world.js';

export async function newOpenCodeWorld({ settings, person = newPerson() } = {}) {
  const { expect, onTestFinished } = person.context;
  installOpenCode();
  const messagesApi = await startClaudeModel();
  onTestFinished(() => messagesApi.close());
  const configure = (given) => writeOpenCodeConfig(person, messagesApi.url, given);
  configure(settings);
  Object.assign(person.env, OPENCODE_ENVIRONMENT);

  const model = {
    ...messagesApi,
    turn: (script, words) => messagesApi.turn((agent) => script(withOpenCodeTools(agent)), words),
  };
  const rethrow = () => {
    if (messagesApi.failures.length > 0) throw messagesApi.failures[0];
  };

  /** Runs one scripted turn through `envhop opencode run`, and fails if the script did not run to its end. */
  async function opencode(args, script, options) {
    let scriptFinished = false;
    const { prompt } = model.turn(async (agent) => {
      await script(agent);
      scriptFinished = true;
    });
    const result = await person.envhop(['opencode', 'run', '--title=Scripted', ...args, prompt], options);
    rethrow();
    expect({ code: result.code, scriptFinished }, result.stdout + result.stderr).toEqual({
      code: 0,
      scriptFinished: true,
    });
    return result;
  }

  return { ...person, model, configure, rethrow, opencode };
}

const withOpenCodeTools = (agent) =>
  Object.assign(agent, {
    envhop: (name, input) => agent.call(name, input),
    bash: (command, more = {}) => agent.call('bash', { command, ...more }),
    read: (filePath, more = {}) => agent.call('read', { filePath, ...more }),
    write: (filePath, content) => agent.call('write', { filePath, content }),
    edit: (filePath, oldString, newString) => agent.call('edit', { filePath, oldString, newString }),
    spawn: (prompt, type = 'general') =>
      agent.call('task', { description: 'A scripted task', prompt, subagent_type: type }),
  });
