// A new user with real Codex and a scripted model.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { buffer, text } from 'node:stream/consumers';
import { newUser, processesOf, writeCodexConfig } from '../../lab/lab.js';
import { startModel } from '../../lab/model.js';
import { CURRENT_TEST } from './context.js';

export const ALLOW_ALL = ['ssh:*', 'docker:*', 'ssh:*>docker:*', 'ssh:*>ssh:*>docker:*'].flatMap((p) => ['--allow', p]);
export const FULL_ACCESS = 'sandbox_mode = "danger-full-access"\napproval_policy = "never"';

export function newPerson(context = CURRENT_TEST) {
  const user = newUser();

  function start([program, ...args], { input, env, cwd = user.project } = {}) {
    const child = spawn(program, args, { cwd, env: { ...user.env, ...env } });
    child.stdin.on('error', () => {}).end(input);
    context.onTestFinished(() => void child.kill('SIGKILL'));
    const ended = Promise.all([buffer(child.stdout), text(child.stderr), once(child, 'exit')]);
    const result = ended.then(([bytes, stderr, [code, signal]]) => ({
      bytes,
      stdout: `${bytes}`,
      stderr,
      code,
      signal,
    }));
    return { child, result };
  }

  return {
    ...user,
    context,
    start,
    envhop: (args, options) => start(['envhop', ...args], options).result,
    shell: (command, options) => start(['sh', '-c', command], options).result,
    processes: () => processesOf(user),
  };
}

export async function newWorld(config = {}, person = newPerson()) {
  const { expect, onTestFinished } = person.context;
  const model = await startModel();
  onTestFinished(() => model.close());
  const configure = (more) => writeCodexConfig(person, { url: model.url, ...config, ...more });
  configure();

  const rethrow = () => {
    if (model.failures.length > 0) throw model.failures[0];
  };

  /** Runs one scripted turn through `envhop codex ARGS PROMPT`, and fails if the script did not run to its end. */
  async function codex(args, script, options) {
    let thread;
    const { prompt } = model.turn(async (agent) => {
      const answer = await script(agent);
      thread = agent.thread;
      return answer;
    });
    const result = await person.envhop(['codex', ...args, prompt], options);
    rethrow();
    expect({ code: result.code, scriptFinished: thread !== undefined }, result.stderr).toEqual({
      code: 0,
      scriptFinished: true,
    });
    return { ...result, thread };
  }

  return {
    ...person,
    model,
    configure,
    rethrow,
    codex,
    exec: (script, ...flags) => codex([...ALLOW_ALL, 'exec', ...flags], script),
    resume: ({ thread }, script, ...flags) => codex([...ALLOW_ALL, 'exec', ...flags, 'resume', thread], script),
    /** Runs a shell command where Codex finds this managed policy. Needs root. */
    underPolicy(policy, command) {
      mkdirSync(`${person.home}/etc/codex`, { recursive: true });
      writeFileSync(`${person.home}/etc/codex/requirements.toml`, policy);
      const managed = `mount -t overlay overlay -o lowerdir=${person.home}/etc:/etc /etc && exec ${command}`;
      return person.start(['unshare', '--mount', 'sh', '-c', managed]).result;
    },
    /** Spawns a subagent that runs `script`, and returns the promise of its end. */
    async spawn(parent, name, script) {
      const { prompt, finished } = model.turn(script);
      const reply = await parent.spawn(prompt, name);
      return { finished, reply };
    },
  };
}
