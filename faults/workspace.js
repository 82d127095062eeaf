// Breaks syncs at random points while both sides are edited, and checks that nothing is lost, torn or left over.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { folderAt } from '../lab/folder.js';
import { FAULTS } from './faults.js';
import { seeded } from './random.js';
import { Editor, START } from './random-edits.js';
import { newTestBed } from './test-bed.js';

/** Each side rewrites these before every sync, so that a fault has a good chance to strike among the writes. */
const BULK_FILES = 40;
/** Room for the last 20 pulls, and for the 16 MB of old text that may gather before it is dropped. */
const STATE_MEGABYTES = 40;
const HANG_MS = 120_000;
const SAVE = 'save a file';

export async function runWorkspaceLane(seed, tally, count) {
  const random = seeded(seed);
  const pick = (below) => Math.floor(random() * below);
  const bed = await newTestBed(false, STATE_MEGABYTES);
  const [place] = bed.places;
  const sides = { push: folderAt(join(bed.user.project, 'edited')), pull: folderAt(join(place.work, 'edited')) };
  const [here, there] = [folderAt(bed.user.project), folderAt(place.work)];
  const editor = new Editor(pick);
  const faults = { ...FAULTS, [SAVE]: (_, { command }) => editor.edit(sides[command === 'push' ? 'pull' : 'push']) };
  const faultNames = Object.keys(faults);

  function start(...args) {
    const child = spawn('envhop', [...args, `${place.id}:/work`, '--json'], { cwd: here.root, env: bed.user.env });
    const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
    return { pid: child.pid, said: ended.then(([stdout, stderr]) => stdout || stderr) };
  }
  async function settle() {
    const reports = [await start('pull', '--force').said, await start('push').said];
    const errors = reports.filter((words) => !words.startsWith('{'));
    return {
      reports,
      errors,
      conflicts: errors.length > 0 ? [] : JSON.parse(reports[1]).conflicts.map(({ path }) => path),
    };
  }

  mkdirSync(sides.push.root);
  sides.push.write(START);
  await start('push').said;
  const longest = {};
  for (let round = 0; tally.struck < count; round++) {
    const [command, faultName] = [pick(2) ? 'push' : 'pull', faultNames[pick(faultNames.length)]];
    const source = command === 'push' ? here : there;
    const bulk = (version) =>
      Array.from({ length: BULK_FILES }, (_, file) => [`${command}/${file}`, bulkText(version)]);
    source.write(Object.fromEntries(bulk(round)));
    for (const side of [sides.push, sides.pull]) editor.edit(side);

    const [started, { pid, said }] = [performance.now(), start(command, ...(command === 'pull' ? ['--force'] : []))];
    // The first half of the time goes to starting and logging in.
    const delay = longest[command] ? (0.5 + random() / 2) * longest[command] : HANG_MS;
    const struck = (await Promise.race([said, sleep(delay, undefined, { ref: false })])) === undefined;
    const mend = struck && (await faults[faultName](bed, { pid, place, command }));
    const words = await Promise.race([said, sleep(HANG_MS, 'It hangs.', { ref: false })]);
    if (typeof mend === 'function') mend();
    if (struck) {
      tally.struck++;
      tally.table[command] ??= Object.fromEntries(faultNames.map((name) => [name, 0]));
      tally.table[command][faultName]++;
      // What was already on its way may still take effect.
      await sleep(400);
    } else longest[command] = performance.now() - started;

    const problems = words === 'It hangs.' ? [words] : [];
    const files = [here, there].flatMap((side) => Object.entries(side.read()));
    problems.push(...files.flatMap(([path, content]) => (isTorn(path, content) ? `${path} is torn` : [])));
    // Until the next sync, the side that was sending goes on editing what it sent.
    source.write(Object.fromEntries(bulk(`${round} again`).slice(0, 5)));
    const { conflicts, errors, reports } = await settle();
    problems.push(...errors.map((error) => `the next sync failed: ${error}`));
    const [ours, theirs] = [here.read(), there.read()];
    const differing = Object.keys({ ...ours, ...theirs }).filter((path) => ours[path] !== theirs[path]);
    problems.push(...editor.lostFrom(ours, theirs).map((line) => `the line "${line.trim()}" is lost`));
    problems.push(...differing.filter((path) => !conflicts.includes(path)).map((path) => `${path} differs in silence`));
    problems.push(...conflicts.filter((path) => !path.startsWith('edited/')).map((path) => `false conflict: ${path}`));
    const leftOver = readdirSync(there.at('.envhop-sync')).filter((name) => /^\w+\.\d+$/.test(name));
    problems.push(...leftOver.map((name) => `${name} is left over`));
    for (const problem of problems) tally.broken.push(`${command}, ${struck ? faultName : 'no fault'}: ${problem}`);
    if (problems.length > 0) {
      const versions = differing.slice(0, 3).map((path) => ({ path, ours: ours[path], theirs: theirs[path] }));
      console.error({ seed, round, words, reports, versions });
      break;
    }
    if (conflicts.length > 0) await start('pull', '--force', '--ours', 'edited').said;
    for (const line of editor.lostFrom(here.read())) editor.alive.delete(line);
  }
  await bed.close();
}

const bulkText = (version) => `version ${version}\n`.repeat(400);

const isTorn = (path, content) =>
  /^pu(sh|ll)\/\d+$/.test(path) && content !== bulkText(/^version (.*)/.exec(content)?.[1]);
