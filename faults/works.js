// What envhop is doing when a fault strikes. `start` returns its text, and `check` what promise that broke, if any.
// `checkAfterVisit` does the same once envhop has been in the target again.
import { randomBytes } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { bundle } from '../bench/import-source.js';
import { lab, unique } from '../lab/lab.js';
import { startAs } from './processes.js';
import { lasting } from './waiting.js';

const FEW_LINES = 100;
/** A file of this many goes by a side stream. */
const MANY_LINES = 40_000;
/** How many changes' folders stay, so that none is removed under a request that was still on its way. */
const KEPT_FOLDERS = 4;

const lines = (word, count) => Array.from({ length: count }, (_, index) => `${word} ${index}\n`).join('');

/** A shell in the target may rename or remove it at any moment. */
function unlessGone(look) {
  try {
    return look();
  } catch (error) {
    if (error.code !== 'ENOENT') throw error;
  }
}

function writeAt(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

function command({ client, place, ledger }) {
  const entry = ledger.enter('seq 50 | sed s/^/n/; sleep 0.1; echo n51', place);
  const isSuccess = (said) => /\] exit 0|exited with code 0/.test(said);
  return {
    start: () => client.run(entry.cmd),
    isSuccess,
    check(said) {
      entry.said = said;
      if (!isSuccess(said)) return undefined;
      if (ledger.linesOf(entry).length < 2) return 'a false success';
      const isWhole = said.match(/^n\d+$/gm)?.join() === Array.from({ length: 51 }, (_, n) => `n${n + 1}`).join();
      return isWhole || said.includes('some output is missing') ? undefined : 'its output was lost or doubled';
    },
  };
}

const isChanged = (said) => /\] (Wrote|Edited|Applied|Copied)|Success\.|has been updated/.test(said);

/**
 * `files` maps each name to its old and new content, and `start` gets their folder. The one named `linked` gets a second
 * name, so it is overwritten in place, and may be torn until the next visit.
 */
async function change({ bed, client, place }, { files, linked, start }) {
  const [folder, names] = [unique('change'), Object.keys(files)];
  const root = join(place.work, folder);
  place.folders = [...(place.folders ?? []), root];
  for (const old of place.folders.splice(0, place.folders.length - KEPT_FOLDERS)) rmSync(old, { recursive: true });
  for (const [name, [old]] of Object.entries(files)) writeAt(join(root, name), old);
  if (linked) linkSync(join(root, linked), join(root, 'second-name'));
  await (client.read && client.ask('read', join(folder, names[0])));

  /** For each file 0 if it is old, 1 if it is new, and -1 if it is neither. */
  const readStates = () =>
    names.map((name) => files[name].indexOf(unlessGone(() => readFileSync(join(root, name), 'utf8'))));
  function findUnfinished(states) {
    if (new Set(states).size > 1) return `it was left half applied: ${states}`;
    const known = [...names.flatMap((name) => [basename(name), dirname(name)]), 'second-name'];
    const folders = new Set([root, ...names.map((name) => join(root, dirname(name)))]);
    const strays = [
      ...[...folders]
        .flatMap((one) => unlessGone(() => readdirSync(one)) ?? [])
        .filter((name) => !known.includes(name)),
      ...[place.work, place.tmp].flatMap((one) => readdirSync(one)).filter((name) => name.startsWith('.envhop-')),
    ];
    return strays.length > 0 ? `files were left: ${strays}` : undefined;
  }

  let neededVisit;
  return {
    start: () => start(folder),
    isSuccess: isChanged,
    check(said) {
      const states = readStates();
      neededVisit = findUnfinished(states) !== undefined;
      if (names.some((name, index) => name !== linked && states[index] === -1)) return 'a file is torn';
      return isChanged(said) && states.some((state) => state !== 1) ? 'a false success' : undefined;
    },
    async checkAfterVisit(said, countRecovery) {
      let states;
      // A shell that has only lost its link sees the change through by itself.
      const unfinished = await lasting(() => {
        states = readStates();
        return findUnfinished(states);
      });
      if (unfinished) return `after the next visit, ${unfinished}`;
      if (neededVisit) countRecovery();
      const others = bed.places.filter((one) => one !== place).map(({ work }) => work);
      const wrong = [bed.user.project, join(lab.dir, 'h1/home/dev'), ...others].find((one) =>
        existsSync(join(one, folder)),
      );
      if (wrong) return `it wrote in a wrong target: ${wrong}`;
      if (states.includes(-1)) return 'a file is torn';
      return /Nothing (was|ran)/.test(said) && states.includes(1) ? 'it wrote, and was said not to' : undefined;
    },
  };
}

function write(context) {
  const { client, random } = context;
  // An agent sends all that it has written again with each step, so its large files are those that it edits.
  const size = client.isAgent || random() < 0.5 ? FEW_LINES : MANY_LINES;
  const [old, fresh] = [lines('old', size), lines('new', size)];
  return change(context, { files: { file: [old, fresh] }, start: (folder) => client.write(`${folder}/file`, fresh) });
}

const versionsOf = (rest) => [`first\n${rest}`, `changed\n${rest}`];

function edit(context) {
  const files = { file: versionsOf(lines('line', context.random() < 0.5 ? FEW_LINES : MANY_LINES)) };
  return change(context, { files, start: (folder) => context.client.edit(`${folder}/file`, 'first', 'changed') });
}

function patch(context) {
  const names = Array.from({ length: 8 }, (_, index) => `file${index}`);
  const files = Object.fromEntries(names.map((name) => [name, versionsOf(lines(name, 200))]));
  const paths = (folder) => names.map((name) => `${folder}/${name}`);
  const start = (folder) => context.client.patch(paths(folder), 'first', 'changed');
  return change(context, { files, linked: names[3], start });
}

function copy(context) {
  const source = join(context.bed.user.project, 'source');
  const names = Array.from({ length: 24 }, (_, index) => `folder${index % 12}/file${index}`);
  const files = Object.fromEntries(names.map((name) => [name, ['old', 'new'].map((word) => lines(word, 2000))]));
  for (const name of names) writeAt(join(source, name), files[name][1]);
  const start = (folder) => context.client.copy(`local:${source}/.`, folder);
  return change(context, { files, linked: names[3], start });
}

/** The lane then sees where the thread really is, also in a new envhop. */
function stateUpdate({ bed, client, place }) {
  const other = bed.places.find((one) => one !== place);
  const isSuccess = (said) => said.includes('] Switched');
  return {
    start: () => client.tool('env_switch', { target: other.id }),
    isSuccess,
    check() {},
    mayBeIn: (said) => (isSuccess(said) ? [other] : said.includes(`[${place.id}]`) ? [place] : [place, other]),
  };
}

const PAYLOAD = join(lab.dir, unique('payload'));
const PROGRAM = randomBytes(6 << 20);
const INSTALLER = await bundle({ entryPoints: ['faults/installer.js'] });
for (const name of ['bin/codex', 'codex-path/rg', 'codex-resources/bwrap', 'codex-package.json']) {
  writeAt(join(PAYLOAD, name), name === 'bin/codex' ? PROGRAM : name);
}

/** envhop's own installer, with 6 MB of noise in place of Codex. What a fault leaves, the next one starts from. */
function provisioning({ bed, place }) {
  const [folder, taken] = [`envhop/codex-0.0.0-linux-${process.arch}`, 'taken'].map((one) => join(place.cache, one));
  /** In one step, since an install that has lost its link may still put the folder there. */
  function takeProgram() {
    if (!unlessGone(() => renameSync(folder, taken) ?? true)) return undefined;
    const program = unlessGone(() => readFileSync(join(taken, 'bin/codex'))) ?? Buffer.alloc(0);
    rmSync(taken, { recursive: true });
    return program;
  }
  const isSuccess = (said) => said.includes('installed /root');
  const work = {
    async start() {
      const { pid, ended } = startAs(bed.user, [process.execPath, INSTALLER, place.id, PAYLOAD]);
      work.pid = pid;
      return (await ended).stdout;
    },
    isSuccess,
    check(said) {
      const program = takeProgram();
      if (program && !program.equals(PROGRAM)) return 'a torn runtime was installed';
      return isSuccess(said) && !program ? 'a false success' : undefined;
    },
  };
  return work;
}

const [WRITE, EDIT] = ['A write', 'An edit'];
export const FILE_WORKS = [WRITE, EDIT];

export const worksFor = (client) => ({
  'A command': command,
  'A switch': stateUpdate,
  [WRITE]: write,
  [EDIT]: edit,
  ...(client.patch && { 'A patch of 8 files': patch, 'A copy of 24 files': copy, Provisioning: provisioning }),
});

/** The names of these works, with the quick ones several times. */
export const weighted = (works) =>
  Object.entries(works).flatMap(([name, work]) => Array([copy, provisioning].includes(work) ? 1 : 3).fill(name));
