// A new user with real Claude Code and a scripted model.
import { claudeEnvironment, installClaude, writeClaudeConfig } from '../../lab/claude.js';
import { startClaudeModel } from '../../lab/claude-model.js';
import { newPerson } from './world.js';

export async function newClaudeWorld({ settings, person = newPerson() } = {}) {
  const { expect, onTestFinished } = person.context;
  installClaude();
  const model = await startClaudeModel();
  onTestFinished(() => model.close());
  writeClaudeConfig(person, settings);
  Object.assign(person.env, claudeEnvironment(model.url, person.home));

  const rethrow = () => {
    if (model.failures.length > 0) throw model.failures[0];
  };

  /** Runs one scripted turn through `COMMAND -p PROMPT`, and fails if the script did not run to its end. */
  async function print(command, script, options) {
    let thread;
    const { prompt } = model.turn(async (agent) => {
      const answer = await script(agent);
      thread = agent.thread;
      return answer;
    });
    const result = await person.start([...command, '-p', prompt], options).result;
    rethrow();
    const outcome = { code: result.code, scriptFinished: thread !== undefined };
    expect(outcome, result.stdout + result.stderr).toEqual({ code: 0, scriptFinished: true });
    return { ...result, thread };
  }

  return { ...person, model, rethrow, print, claude: (args, ...rest) => print(['envhop', 'claude', ...args], ...rest) };
}
