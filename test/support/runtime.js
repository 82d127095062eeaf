// One of Codex's runtimes in a target, driven as Codex drives it, with no Codex or model on this side.
import { pathToFileURL } from 'node:url';
import { onTestFinished } from 'vitest';
import { forTarget } from '../../src/agents/codex/bridge/process-start.ts';
import { Remote } from '../../src/agents/codex/bridge/remote.ts';
import { PINNED_VERSION } from '../../src/agents/codex/install/pinned.ts';
import { findCodexes } from '../../src/agents/codex/launch/binary.ts';
import { Packages } from '../../src/agents/codex/runtime/packages.ts';
import { Provisioner } from '../../src/agents/codex/runtime/provisioner.ts';
import { READ_ONLY } from '../../src/agents/codex/runtime/sandbox-probe.ts';
import { Starter } from '../../src/agents/codex/runtime/starter.ts';
import { parseTarget } from '../../src/hops/target.ts';
import { machinesOf } from './hop-checks.js';
import { unique } from './hosts.js';
import { newPerson } from './world.js';

const POLICY = { inherit: 'all', ignoreDefaultExcludes: true, exclude: [], set: {}, includeOnly: [] };
const VARIABLES = { TERM: 'dumb', PAGER: 'cat', NO_COLOR: '1' };

export async function openRuntime(kind, id, person = newPerson()) {
  const machines = machinesOf(person);
  const packages = new Packages(PINNED_VERSION, findCodexes()[0].packageFolder);
  const starter = new Starter(() => kind, new Provisioner(machines, packages), PINNED_VERSION);
  const remote = new Remote(parseTarget(id), { machines, starter });
  const quit = () => remote.close().then(() => machines.close());
  onTestFinished(quit);
  await remote.connect({ sandbox: true });

  /** Returns the command: its `output` so far, and promises of its `exit` code and of the whole `result`. */
  async function start(script, { policy, sandboxed, tty = false, login = true } = {}) {
    await remote.settle();
    await remote.connect({ sandbox: true });
    const connection = remote.current();
    const { info } = connection.runtime;
    const processId = unique('process');
    const command = { output: '', request: (method, more) => connection.request(method, { processId, ...more }) };
    const on = (wanted, act) =>
      remote.on('notification', (method, event) => method === wanted && event.processId === processId && act(event));
    on('process/output', ({ chunk }) => {
      command.output += Buffer.from(chunk, 'base64');
    });
    command.exit = new Promise((resolve) => on('process/exited', ({ exitCode }) => resolve(exitCode)));
    command.result = new Promise((resolve) => {
      on('process/closed', async () => {
        await command.request('process/terminate');
        resolve({ exit: await command.exit, output: command.output });
      });
      remote.on('lost', (reason, only) => (only?.has(processId) ?? true) && resolve({ lost: reason.message }));
    });
    const request = {
      argv: [info.shell.path, login ? '-lc' : '-c', script],
      cwd: pathToFileURL(connection.open.facts.cwd).href,
      tty,
      env: VARIABLES,
      envPolicy: { ...POLICY, ...policy },
      sandbox: sandboxed ? READ_ONLY : null,
    };
    await command.request('process/start', forTarget(request, {}));
    return command;
  }

  return { remote, quit, start, run: async (script, options) => (await start(script, options)).result };
}
