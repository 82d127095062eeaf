import { setTimeout as sleep } from 'node:timers/promises';
import { processesOf } from '../lab/lab.js';
import { CLIENTS } from './clients.js';
import { FAULTS } from './faults.js';
import { seeded } from './random.js';
import { newTestBed, sh } from './test-bed.js';
import { worksFor } from './works.js';

const HANG_MS = 120_000;
const TRIES = 40;

/** One client on a test bed of its own, until the campaign has had `count` faults. */
export async function runLane(kind, seed, tally, count) {
  const random = seeded(seed);
  const pick = (object) => Object.entries(object)[Math.floor(random() * Object.keys(object).length)];
  const bed = await newTestBed(kind !== 'mcp');
  const longest = {};
  let client = await CLIENTS[kind](bed);
  let [place] = bed.places;
  await client.switch(place.id);

  while (tally.struck < count) {
    const [[workName, newWork], [faultName, strike]] = [pick(worksFor(client)), pick(FAULTS)];
    let possible = [place];
    const mayBeIn = (places) => {
      possible = places;
    };
    const work = newWork({ bed, client, place, random, mayBeIn });
    const started = performance.now();
    const result = work.start().catch(String);
    const ended = await Promise.race([
      result,
      sleep(random() * (longest[workName] ?? HANG_MS), undefined, { ref: false }),
    ]);
    // Work that ends first only shows how long it takes.
    const struck = ended === undefined;
    if (!struck) longest[workName] = performance.now() - started;
    const mend = struck && (await strike(bed, { pid: work.pid ?? client.pid, place }));
    const said = await Promise.race([result, sleep(HANG_MS, 'It hangs.', { ref: false })]);
    if (typeof mend === 'function') mend();
    if (struck) {
      tally.struck++;
      tally.table[workName] ??= Object.fromEntries(Object.keys(FAULTS).map((name) => [name, 0]));
      tally.table[workName][faultName]++;
    }
    // What was already on its way may still take effect.
    if (struck) await sleep(400);
    const problems = [said === 'It hangs.' && said, work.check(said)];
    if ((struck && faultName === 'kill envhop' && !work.pid) || said === 'It hangs.') client = await CLIENTS[kind](bed);
    const found = await whereIs(client, bed);
    problems.push(await work.checkAfterVisit?.(said, () => tally.recovered++));
    if (!possible.includes(found)) problems.push(`afterwards the thread is in ${found.name ?? found}`);
    for (const problem of problems.filter(Boolean))
      tally.broken.push(`${kind}, ${workName}, ${struck ? faultName : 'no fault'}: ${problem}\n  ${said.slice(-400)}`);
    if (!found.name) break;
    place = found;
  }
  await client.close();
  const left = await processesLeft(bed);
  if (left) tally.broken.push(`${kind}: processes are left:\n${left}`);
  await bed.close();
}

/** Asks as a model would, again and again: envhop has to recover by itself. */
async function whereIs(client, { places }) {
  let said;
  for (let tries = 0; tries < TRIES; tries++) {
    said = await client.run('echo "at:${LAB_HOST:-local}"').catch(String);
    const name = /^at:(.*)/m.exec(said)?.[1];
    if (name) return places.find((place) => place.name === name) ?? name;
    await sleep(250);
  }
  return `no target that answers: ${said}`;
}

async function processesLeft({ user, places }) {
  let left;
  for (let tries = 0; tries < TRIES && left !== ''; tries++) {
    await sleep(250);
    const inside = await Promise.all(places.map(({ name }) => sh(`docker exec ${name} ps -o stat,args`)));
    const strangers = inside.flatMap((table) => table.split('\n').slice(2)).filter((row) => !/^Z|ps -o/.test(row));
    left = [...strangers, ...processesOf(user).map(({ command }) => command)]
      .map((row) => row.slice(0, 120))
      .join('\n');
  }
  return left;
}
