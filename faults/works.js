// What envhop is doing when a fault strikes. `start` returns its text, and `check` what promise that broke, if any.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { bundle } from '../bench/import-source.js';
import { lab, unique } from '../lab/lab.js';

const lines = (word, count) => Array.from({ length: count }, (_, index) => `${word} ${index}\n`).join('');
const read = (path) => (existsSync(path) ? readFileSync(path, 'utf8') : undefined);

function command({ site, client, place }) {
  const id = unique('run');
  const note = (what) => `echo ${id} ${what} \${LAB_HOST:-local} >>${site.ledger}`;
  const cmd = `${note('began')}; seq -f n%g 50 2>/dev/null || seq 50 | sed s/^/n/; sleep 0.1; echo n51; ${note('ended')}`;
  return {
    start: () => client.run(cmd),
    check(said) {
      const runs = read(site.ledger).match(new RegExp(`(?<=${id} ).*`, 'g')) ?? [];
      if (runs.some((run) => !run.endsWith(place.name))) return `it ran in a wrong target: ${runs}`;
      if (runs.filter((run) => run.startsWith('began')).length > 1) return 'it ran twice';
      if (/Nothing ran|never ran/.test(said) && runs.length > 0) return 'it ran, and was said not to';
      if (!/\] exit 0|exited with code 0/.test(said)) return undefined;
      if (runs.length < 2) return 'a false success';
      const isWhole = said.match(/^n\d+$/gm)?.join() === Array.from({ length: 51 }, (_, n) => `n${n + 1}`).join();
      return isWhole || said.includes('some output is missing') ? undefined : 'its output was lost or doubled';
    },
  };
}

/** `files` maps each name to its old and new content. */
function change({ site, place, note }, files, start) {
  for (const [name, [old]] of Object.entries(files)) writeFileSync(join(place.work, name), old);
  return {
    start,
    check(said) {
      const names = Object.keys(files);
      const states = names.map((name) => files[name].indexOf(read(join(place.work, name))));
      const elsewhere = [site.user.project, ...site.places.map(({ work }) => work)].filter((one) => one !== place.work);
      if (elsewhere.some((folder) => existsSync(join(folder, names[0])))) return 'it wrote in a wrong target';
      const strays = readdirSync(place.work).filter((name) => !names.includes(name));
      for (const name of [...names, ...strays]) rmSync(join(place.work, name), { force: true });
      if (states.includes(-1)) return 'a file is torn';
      if (/\] (Wrote|Applied)|Success\./.test(said) && states.includes(0)) return 'a false success';
      if (/Nothing (was|ran)/.test(said) && states.includes(1)) return 'it wrote, and was said not to';
      if (new Set(states).size > 1) return note('a patch was left half applied');
      return strays.length > 0 ? note('a hidden temporary file was left') : undefined;
    },
  };
}

function write(context) {
  // The larger goes by a side stream.
  const [name, size] = [unique('file'), context.random() < 0.5 ? 100 : 40_000];
  const [old, fresh] = [lines('old', size), lines('new', size)];
  return change(context, { [name]: [old, fresh] }, () => context.client.write(name, fresh));
}

function patch(context) {
  const names = Array.from({ length: 8 }, () => unique('file'));
  const body = names.map((name) => `*** Update File: ${name}\n@@\n-first\n+changed\n`).join('');
  const files = names.map((name) => [name, ['first\n', 'changed\n'].map((first) => first + lines(name, 200))]);
  return change(context, Object.fromEntries(files), () =>
    context.client.patch(`*** Begin Patch\n${body}*** End Patch`),
  );
}

/** The lane then sees where the thread really is, also in a new envhop. */
function stateUpdate({ site, client, place, mayBeIn }) {
  const other = site.places.find((one) => one !== place);
  return {
    start: () => client.switch(other.id),
    check: (said) =>
      mayBeIn(said.includes('] Switched') ? [other] : said.includes(`[${place.id}]`) ? [place] : [place, other]),
  };
}

const PAYLOAD = join(lab.dir, 'payload');
const PROGRAM = randomBytes(6 << 20);
const INSTALLER = await bundle({ entryPoints: ['faults/installer.js'] });
for (const name of ['bin/codex', 'codex-path/rg', 'codex-resources/bwrap', 'codex-package.json']) {
  mkdirSync(dirname(join(PAYLOAD, name)), { recursive: true });
  writeFileSync(join(PAYLOAD, name), name === 'bin/codex' ? PROGRAM : name);
}

/** envhop's own installer, with 6 MB of noise in place of Codex. What a fault leaves, the next one starts from. */
function provisioning({ site, place }) {
  const work = {
    async start() {
      const child = spawn(process.execPath, [INSTALLER, place.id, PAYLOAD], { env: site.user.env, stdio: 'pipe' });
      work.pid = child.pid;
      return text(child.stdout);
    },
    check(said) {
      const folder = join(place.cache, `envhop/codex-0.0.0-linux-${process.arch}`);
      const program = existsSync(folder) && readFileSync(join(folder, 'bin/codex'));
      rmSync(folder, { recursive: true, force: true });
      if (program && !program.equals(PROGRAM)) return 'a torn runtime was installed';
      return said.includes('installed /root') && !program ? 'a false success' : undefined;
    },
  };
  return work;
}

export const worksFor = (client) => ({
  command,
  'state update': stateUpdate,
  ...(client.write && { write }),
  ...(client.patch && { patch, provisioning }),
});
