import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CLUSTER_VARIABLES } from '../../lab/clusters.js';
import { lab } from '../../lab/lab.js';
import { writeScript } from '../../lab/programs.js';
import { newPerson } from '../support/world.js';

export function clusterPerson(context) {
  const person = newPerson(context);
  Object.assign(person.env, CLUSTER_VARIABLES);
  return person;
}

/** Runs `envhop exec` as an agent would, which needs a grant. */
export const asAgent = ({ envhop }, id) =>
  envhop(['exec', id, '--', 'echo', 'ran'], { env: { ENVHOP_AGENT: '/none' } });

/** Starts a long command, breaks its target with `takeAway`, and returns how `envhop exec` ended. */
export async function interrupted(id, takeAway) {
  const { child, result } = clusterPerson().start(['envhop', 'exec', id, '--', 'sh', '-c', 'echo up; exec sleep 600']);
  await new Promise((resolve) => child.stdout.once('readable', resolve));
  takeAway();
  return result;
}

/** A person with a project of one file, `notes`. */
export function clusterTenant(context) {
  const person = clusterPerson(context);
  const { expect } = context;
  const notes = join(person.project, 'notes');
  writeFileSync(notes, 'here\n');

  async function endsWith(code, args, options) {
    const result = await person.envhop(args, options);
    expect(result.code, `envhop ${args.join(' ')}\n${result.stderr}`).toBe(code);
    return result;
  }
  const must = async (args, options) => (await endsWith(0, args, options)).stdout.trim();

  return {
    ...person,
    must,
    endsWith,
    notes: () => readFileSync(notes, 'utf8'),
    listed: async () => JSON.parse(await must(['leases', '--json'])),
    /** The last thing said by an `envhop new` that fails. */
    refusal: async (...args) => (await endsWith(1, ['new', ...args])).stderr.trim().split('\n').at(-1),
    /** Pushes the project, and adds a line to `notes` in its copy. */
    async work(id, line) {
      const { folder } = JSON.parse(await must(['push', id, '--json']));
      await must(['exec', id, '--', 'sh', '-c', `echo ${line} >>${folder}/notes`]);
    },
    /** Presses Ctrl-C once `envhop new` has said that, and returns how it ended. */
    interrupt(words, ...args) {
      const { child, result } = person.start(['sh', '-c', 'exec envhop new "$@" 2>"$HOME/said"', 'sh', ...args]);
      const said = expect.poll(() => readFileSync(join(person.home, 'said'), 'utf8')).toMatch(words);
      return said.then(() => child.kill('SIGINT') && result);
    },
    /** Options under which the client does its work, and its first reply to a call with that word is lost. */
    losingReply(client, word) {
      const bin = join(person.home, 'bin');
      const real = `PATH=${lab.path} ${client} "$@"`;
      mkdirSync(bin);
      // Each of envhop's streams has a process group of its own, and this ends the one that carries the reply.
      const lose = `mkdir ${bin}/lost 2>/dev/null && { ${real} >${bin}/lost/reply; kill -KILL 0; }`;
      writeScript(join(bin, client), `case " $* " in *" ${word} "*) ${lose} ;; esac\n${real}`);
      return { env: { PATH: `${bin}:${lab.path}` }, lost: () => readFileSync(join(bin, 'lost/reply'), 'utf8') };
    },
  };
}
