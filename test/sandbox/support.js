import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { basename } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { lab } from '../../lab/lab.js';
import { unique } from '../support/hosts.js';

/** Sandboxes share their host's network, from which the lab's machine has this address. */
const THIS_MACHINE = lab.kind === 'namespaces' ? '10.77.0.254' : '127.0.0.1';

/** Returns a URL at which sandboxes reach a scripted model. */
export async function exposed(modelUrl) {
  const url = new URL(modelUrl);
  const { port } = url;
  const server = createServer((near) => {
    const far = connect(Number(port), '127.0.0.1');
    near.on('error', () => far.destroy()).pipe(far);
    far.on('error', () => near.destroy()).pipe(near);
  });
  await once(server.listen(0, THIS_MACHINE), 'listening');
  onTestFinished(() => void server.close());
  return modelUrl.replace(url.host, `${THIS_MACHINE}:${server.address().port}`);
}

/** A sandbox that is created when it is first used. */
export function newSandbox(person, { on = 'local', flags = [] } = {}) {
  const name = unique('sb');
  const where = ['--on', on];
  const docker = ['--docker-arg', '--network=host', '--docker-arg', `--label=${basename(lab.dir)}`];
  const words = (argv, more = []) => [
    ...['sandbox', 'run', name, '--image', 'busybox', ...where, ...docker, ...flags, ...more],
    ...['--', ...argv],
  ];
  const run = (argv, { more, ...options } = {}) => person.envhop(words(argv, more), options);
  const succeeding = async (running) => {
    const { code, stdout, stderr } = await running;
    expect(code, stdout + stderr).toBe(0);
    return stdout.trim();
  };
  return {
    name,
    words,
    run,
    must: (argv, options) => succeeding(run(argv, options)),
    sh: (script, options) => succeeding(run(['sh', '-ec', script], options)),
    remove: () => succeeding(person.envhop(['sandbox', 'rm', name, ...where])),
    sessions: async () => JSON.parse(await succeeding(person.envhop(['sessions', name, ...where, '--json']))),
  };
}
