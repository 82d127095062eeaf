import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onHost } from '../support/hosts.js';
import { newPerson } from '../support/world.js';

export const nameOf = (id) => id.split(':').at(-1);

/** The engine's own word, or nothing if there is no such container. */
export const stateOf = (id, host = 'h1', client = 'docker') =>
  onHost(host, `${client} ps --all --filter name=${nameOf(id)} --format '{{.State}}'`);

/** A person with a small project, whose leases on h1 are removed after the test. */
export function newTenant(context, settings = '') {
  const person = newPerson(context);
  const { expect } = context;
  const names = [];
  context.onTestFinished(() => onHost('h1', `docker rm --force none ${names.join(' ')} 2>&1 || :`));
  mkdirSync(person.env.ENVHOP_HOME);
  writeFileSync(join(person.env.ENVHOP_HOME, 'config.toml'), settings);
  writeFileSync(join(person.project, 'notes.txt'), 'one\n');

  async function must(args, options) {
    const result = await person.envhop(args, options);
    expect(result.code, `envhop ${args.join(' ')}\n${result.stderr}`).toBe(0);
    return result.stdout.trim();
  }

  async function lease(flags = [], { host = 'ssh:h1', ...options } = {}) {
    const id = await must(['new', host, '--image', 'busybox', '--network', 'none', ...flags], options);
    names.push(nameOf(id));
    return id;
  }

  return {
    ...person,
    must,
    lease,
    removesLater: (id) => names.push(nameOf(id)),
    listed: async (options) => JSON.parse(await must(['leases', '--json'], options)),
    /** Pushes the project, and changes its copy without envhop. */
    async work(id, command) {
      const { folder } = JSON.parse(await must(['push', id, '--json']));
      await onHost('h1', `docker exec --workdir ${folder} ${nameOf(id)} sh -c '${command}'`);
    },
  };
}
