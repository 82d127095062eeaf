// Breaks syncs at random points while both sides are edited, and checks that nothing is lost, torn or left over.
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { folderAt } from '../lab/folder.js';
import { CLI, startClient } from './clients.js';
import { endsClient, SAVE, usualFaults } from './faults.js';
import { envhop, envhopOutput, kill, procFile, startAs } from './processes.js';
import { Editor, START } from './random-edits.js';
import { lasting, until } from './waiting.js';

/** A side rewrites these before it is synced, so that a fault has a good chance to strike among the writes. */
const BULK_FILES = 16;
/** Until there are this many, conflicts stay through the next faults. */
const MAX_CONFLICTS = 3;

export async function runSyncs(lane, bed) {
  const place = await bed.addContainer();
  const here = folderAt(bed.user.project);
  mkdirSync(here.at('edited'));
  folderAt(here.at('edited')).write(START);
  // The container's home cannot be written, so the copy is in its /tmp.
  const { folder } = JSON.parse(await envhopOutput(bed, 'push', place.id, '--json'));
  const sides = { here, there: folderAt(join(place.tmp, relative('/tmp', folder))) };
  const editor = new Editor((below) => Math.floor(lane.random() * below));
  const edit = (side) => editor.edit(folderAt(sides[side].at('edited')));
  const syncer = await (lane.client === CLI ? byCommands(bed, place) : byAgent(lane.client, bed, place));

  let version = 0;
  for (const round of lane.rounds(Object.keys(syncer.works), () => ({ ...usualFaults(syncer), [SAVE]: 4 }))) {
    const { from, prepare, start } = syncer.works[round.work];
    await prepare?.();
    version++;
    for (const side of from) writeBulk(sides, side, version);
    for (const side of Object.keys(sides)) edit(side);

    const { pid, result } = start();
    const receiver = lane.pick(from) === 'here' ? 'there' : 'here';
    const save = () =>
      receiver === 'here' ? whileStopped(pid, () => edit('here')) : unlessApplying(sides.there, () => edit('there'));
    const { isSuccess, earliest } = syncer;
    const { fault } = await lane.strike(result, { scene: { bed, place, pid, save }, isSuccess, earliest });
    const torn = Object.values(sides).flatMap(findTorn);
    // Until the next sync, the side that was sending goes on editing what it sent.
    for (const side of from) writeBulk(sides, side, `${version} again`, 5);
    const conflicts = await syncer.settle(fault);
    lane.check(...torn, ...compare(sides, editor, conflicts), await lasting(() => findStaged(sides.there)));

    if (conflicts.length < MAX_CONFLICTS) continue;
    await envhop(bed, 'pull', '--force', '--ours', 'edited');
    for (const line of editor.lostFrom(here.read())) editor.alive.delete(line);
  }
  await syncer.close?.();
  lane.check(await bed.findLeftProcesses());
}

function byCommands(bed, place) {
  const isSuccess = (said) => said.startsWith('{');
  const starter = (args) => () => {
    const { pid, ended } = startAs(bed.user, ['envhop', ...args, place.id, '--json']);
    return { pid, result: ended.then(({ stdout, stderr }) => stdout || stderr) };
  };
  async function sync(...args) {
    const { stdout, stderr } = await envhop(bed, ...args, place.id, '--json');
    if (!isSuccess(stdout)) throw new Error(`The next ${args[0]} failed: ${stderr}`);
    return JSON.parse(stdout);
  }
  return {
    works: {
      '`envhop push`': { from: ['here'], start: starter(['push']) },
      '`envhop pull`': { from: ['there'], start: starter(['pull', '--force']) },
    },
    isSuccess,
    earliest: 0.4,
    /** Syncs both ways, and returns the paths that are in conflict. */
    async settle() {
      await sync('pull', '--force');
      return (await sync('push')).conflicts.map(({ path }) => path);
    },
  };
}

async function byAgent(name, bed, place) {
  let client = await startClient(name, bed);
  const bring = { target: place.id, bring: true };
  const isSuccess = (said) =>
    /\] (Switched|Sent \d|\d+ files? came home|The project and its copy|Conflict: )/.test(said);
  const starter = (tool, input) => () => ({ pid: client.pid, result: client.tool(tool, input) });
  /** Asks as a model would, again and again: envhop has to recover by itself. */
  async function insist(tool, input) {
    let said;
    await until(async () => {
      said = await client.ask('tool', tool, input);
      if (said.includes('The agent has ended')) throw new Error(said);
      return !isSuccess(said) && `${tool} goes on failing: ${said}`;
    });
    return said;
  }
  await insist('env_switch', bring);
  const from = ['here', 'there'];
  return {
    works: {
      '`env_sync`': { from, start: starter('env_sync', {}) },
      'A switch with `bring`': {
        from,
        prepare: () => insist('env_switch', { target: 'local' }),
        start: starter('env_switch', bring),
      },
    },
    isSuccess,
    isAgent: client.isAgent,
    async settle(fault) {
      if (endsClient(fault)) {
        await client.close();
        client = await startClient(name, bed);
      }
      await insist('env_switch', bring);
      // This one also waits for a sync that envhop has started by itself, to try again.
      return (await insist('env_sync', {})).match(/(?<=Conflict: ).*?(?=: )/g) ?? [];
    },
    close: () => client.close(),
  };
}

/** The editor's own reads and writes must not mix with envhop's, or it could not tell which lines it has replaced. */
async function whileStopped(pid, save) {
  if (!kill(pid, 'SIGSTOP')) return false;
  await until(() => /\) [RSD] /.test(procFile(pid, 'stat')) && 'envhop does not stop.');
  save();
  return kill(pid, 'SIGCONT') || true;
}

/** docs/workspaces.md names the moment between a file's last check and its `mv`, in which a save is overwritten. */
const unlessApplying = (copy, save) => !findStaged(copy) && (save() ?? true);

function findStaged(copy) {
  const staged = readdirSync(copy.at('.envhop-sync')).filter((name) => /^\w+\.\d+$/.test(name));
  return staged.length > 0 && `${staged} is left over`;
}

const bulkText = (version) => `version ${version}\n`.repeat(400);

const bulkPaths = (side, count = BULK_FILES) => Array.from({ length: count }, (_, file) => `from-${side}/${file}`);

const writeBulk = (sides, side, version, count) =>
  sides[side].write(Object.fromEntries(bulkPaths(side, count).map((path) => [path, bulkText(version)])));

function findTorn(side) {
  const paths = ['here', 'there'].flatMap((one) => bulkPaths(one).map(side.at)).filter((path) => existsSync(path));
  const isTorn = (content) => content !== bulkText(/^version (.*)/.exec(content)?.[1]);
  return paths.filter((path) => isTorn(readFileSync(path, 'utf8'))).map((path) => `${path} is torn`);
}

function compare(sides, editor, conflicts) {
  const [ours, theirs] = [sides.here.read(), sides.there.read()];
  const paths = Object.keys({ ...ours, ...theirs });
  const versions = (path) => JSON.stringify({ here: ours[path]?.slice(0, 200), there: theirs[path]?.slice(0, 200) });
  const silent = paths.filter((path) => ours[path] !== theirs[path] && !conflicts.includes(path));
  return [
    ...editor.lostFrom(ours, theirs).map((line) => `the line "${line.trim()}" is lost`),
    ...silent.map((path) => `${path} differs in silence: ${versions(path)}`),
    ...conflicts
      .filter((path) => !path.startsWith('edited/'))
      .map((path) => `false conflict: ${path} ${versions(path)}`),
    ...paths.filter((path) => path.includes('.envhop')).map((path) => `${path} is left over`),
  ];
}
