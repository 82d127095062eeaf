// What envhop is doing when a fault strikes. `start` returns its text, and `check` what promise that broke, if any.
// `checkAfterVisit` does the same once envhop has been in the target again.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { bundle } from '../bench/import-source.js';
import { lab, unique } from '../lab/lab.js';

const lines = (word, count) => Array.from({ length: count }, (_, index) => `${word} ${index}\n`).join('');
const read = (path) => (existsSync(path) ? readFileSync(path, 'utf8') : undefined);
const hiddenIn = (folder) => readdirSync(folder).filter((name) => name.startsWith('.envhop-'));

function writeAt(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

function command({ bed, client, place }) {
  const id = unique('run');
  const note = (what) => `echo ${id} ${what} \${LAB_HOST:-local} >>${bed.ledger}`;
  const cmd = `${note('began')}; seq -f n%g 50 2>/dev/null || seq 50 | sed s/^/n/; sleep 0.1; echo n51; ${note('ended')}`;
  return {
    start: () => client.run(cmd),
    check(said) {
      const runs = read(bed.ledger).match(new RegExp(`(?<=${id} ).*`, 'g')) ?? [];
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

/**
 * `files` maps each name to its old and new content. The one named `linked` gets a second name, so it is overwritten in
 * place, and may be torn until the next visit.
 */
function change({ bed, place }, files, start, linked) {
  const names = Object.keys(files);
  for (const [name, [old]] of Object.entries(files)) writeAt(join(place.work, name), old);
  const known = names.flatMap((name) => [name, dirname(name)]);
  if (linked) linkSync(join(place.work, linked), join(place.work, 'second-name'));
  const stateOf = (name) => files[name].indexOf(read(join(place.work, name)));
  function findUnfinished() {
    if (new Set(names.map(stateOf)).size > 1) return 'it was left half applied';
    const strays = [
      ...readdirSync(place.work).flatMap((name) => (known.includes(name) || name === 'second-name' ? [] : name)),
      ...[place.tmp, ...new Set(names.map((name) => join(place.work, dirname(name))))].flatMap(hiddenIn),
    ];
    return strays.length > 0 ? `files were left: ${strays}` : undefined;
  }
  let neededVisit;
  return {
    start,
    check(said) {
      const elsewhere = [bed.user.project, ...bed.places.map(({ work }) => work)].filter((one) => one !== place.work);
      if (elsewhere.some((folder) => existsSync(join(folder, names[0])))) return 'it wrote in a wrong target';
      neededVisit = findUnfinished() !== undefined;
      if (names.some((name) => name !== linked && stateOf(name) === -1)) return 'a file is torn';
      const isNew = (name) => stateOf(name) === 1;
      return /\] (Wrote|Applied|Copied)|Success\./.test(said) && !names.every(isNew) ? 'a false success' : undefined;
    },
    async checkAfterVisit(said, countRecovery) {
      // A shell that has only lost its link sees the change through by itself.
      for (let tries = 0; tries < 20 && findUnfinished(); tries++) await sleep(250);
      const [unfinished, states] = [findUnfinished(), names.map(stateOf)];
      for (const name of readdirSync(place.work)) rmSync(join(place.work, name), { recursive: true });
      if (unfinished) return `after the next visit, ${unfinished}`;
      if (neededVisit) countRecovery();
      if (states.includes(-1)) return 'a file is torn';
      return /Nothing (was|ran)/.test(said) && states.includes(1) ? 'it wrote, and was said not to' : undefined;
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
  const start = () => context.client.patch(`*** Begin Patch\n${body}*** End Patch`);
  return change(context, Object.fromEntries(files), start, names[3]);
}

function copy(context) {
  const source = join(context.bed.user.project, 'source');
  rmSync(source, { recursive: true, force: true });
  const names = Array.from({ length: 24 }, (_, index) => `folder${index % 12}/${unique('file')}`);
  const files = names.map((name) => [name, ['old', 'new'].map((word) => lines(word, 2000))]);
  for (const [name, [, fresh]] of files) writeAt(join(source, name), fresh);
  return change(context, Object.fromEntries(files), () => context.client.copy(`local:${source}/.`, '.'), names[3]);
}

/** The lane then sees where the thread really is, also in a new envhop. */
function stateUpdate({ bed, client, place, mayBeIn }) {
  const other = bed.places.find((one) => one !== place);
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
  writeAt(join(PAYLOAD, name), name === 'bin/codex' ? PROGRAM : name);
}

/** envhop's own installer, with 6 MB of noise in place of Codex. What a fault leaves, the next one starts from. */
function provisioning({ bed, place }) {
  const work = {
    async start() {
      const child = spawn(process.execPath, [INSTALLER, place.id, PAYLOAD], { env: bed.user.env, stdio: 'pipe' });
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
  ...(client.patch && { patch, copy, provisioning }),
});
