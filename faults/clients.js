// The ways to drive envhop. Each call resolves to the text that a model would get.
import { driveCodex } from '../bench/codex-driver.js';
import { addFile } from '../lab/agent.js';
import { connectMcp, sessionOf } from '../lab/mcp.js';

const ALLOW = ['--allow', 'ssh:*>docker:*'];

async function mcp({ user }) {
  const server = await connectMcp(['envhop', 'mcp', ...ALLOW, '--allow', 'local'], user);
  const call = async (name, input) => (await server.call(name, input, { thread: 'campaign' })).text;
  return {
    pid: server.pid,
    close: server.close,
    switch: (target) => call('env_switch', { target }),
    write: (path, content) => call('write_file', { path, content }),
    patch: (patch) => call('apply_patch', { patch }),
    copy: (from, to) => call('copy', { from, to }),
    async run(cmd) {
      let said = await call('exec_command', { cmd });
      for (let last = said; /session_id \d/.test(last); said += `\n${last}`)
        last = await call('write_stdin', { session_id: sessionOf(last) });
      return said;
    },
  };
}

const codex = (runtime) => async (bed) => {
  const run = await driveCodex(['envhop', 'codex', ...ALLOW, '--runtime', runtime], {
    user: bed.user,
    resume: bed.thread,
  });
  const { agent } = run;
  bed.thread = agent.thread;
  const ended = run.exited.then(() => Promise.reject(new Error('envhop has ended.')));
  ended.catch(() => {});
  const unlessEnded = (work) => Promise.race([work, ended]);
  return {
    pid: run.pid,
    close: run.stop,
    switch: (target) => unlessEnded(agent.switch(target)),
    // Under the other runtime it is Codex that writes, and not envhop.
    write:
      runtime === 'shell' ? (path, content) => unlessEnded(agent.patch(addFile(path, content.trimEnd()))) : undefined,
    run: (cmd) => unlessEnded(agent.shell(cmd, { login: false })),
  };
};

export const CLIENTS = { mcp, 'shell runtime': codex('shell'), 'codex runtime': codex('codex') };
