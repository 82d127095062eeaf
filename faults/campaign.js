// Breaks things at random points while envhop works, and checks what it promises. See docs/reliability.md.
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import pLimit from 'p-limit';
import { lab } from '../lab/lab.js';
import { installAgents } from './clients.js';
import { Lane } from './lane.js';
import { PARTS, planLanes } from './plan.js';
import { Tally } from './tally.js';
import { newTestBed } from './test-bed.js';

const PROGRESS_MS = 30_000;
/** A lane that has broken this many promises has shown enough. */
const MAX_BROKEN_BEDS = 5;

/** A lane often waits, so this keeps the cores busy. */
const inTurn = pLimit(3 * availableParallelism());

const { values } = parseArgs({
  options: {
    count: { type: 'string', default: '2000' },
    seed: { type: 'string', default: '1' },
    client: { type: 'string', default: '' },
    ...Object.fromEntries(Object.values(PARTS).map(({ flag }) => [flag, { type: 'boolean' }])),
  },
});
const [count, seed] = [Number(values.count), Number(values.seed)];
if (![count, seed].every(Number.isInteger) || count < 1)
  throw new Error('--count takes a whole number above 0, and --seed any whole number.');
if (lab.kind !== 'namespaces') throw new Error('The campaign needs the namespace lab, which needs root on Linux.');

const named = Object.keys(PARTS).filter((part) => values[PARTS[part].flag]);
const parts = named.length > 0 ? named : Object.keys(PARTS);
const tally = new Tally();
const lanes = planLanes({ parts, clientFilter: values.client, count, seed }).map((plan) => new Lane(plan, tally));
if (lanes.length === 0) throw new Error(`No client of these parts has "${values.client}" in its name.`);

installAgents(lanes.map(({ client }) => client));
const progress = setInterval(() => console.log(`${elapsed()} ${describeProgress()}`), PROGRESS_MS);
// The slow clients go first, so that none of them is left to run alone at the end.
await inTurn.map(
  lanes.toSorted((a, b) => a.share - b.share),
  run,
);
clearInterval(progress);

console.log(`\n${tally.faults.length} faults with seed ${seed}, in ${elapsed()}. The agents' model is scripted.\n`);
console.log(`${tally.tables(lanes)}\n`);
if (parts.includes('Calls'))
  console.log(`${tally.recovered} times, a change was half done or had left files until the next visit.`);
console.log(tally.broken.length === 0 ? 'No promise was broken.' : `Broken:\n${tally.broken.join('\n')}`);
process.exit(tally.broken.length === 0 ? 0 : 1);

/** After a broken promise the lane goes on with a new test bed, so that one cause is not reported many times. */
async function run(lane) {
  const started = process.uptime();
  for (let brokenBeds = 0; lane.struck < lane.count && brokenBeds < MAX_BROKEN_BEDS; ) {
    await runOnNewBed(lane);
    if (lane.isBroken) brokenBeds++;
  }
  console.log(
    `${elapsed()} ${lane.part}, ${lane.client}: ${lane.struck} faults in ${Math.round(process.uptime() - started)} s.`,
  );
}

async function runOnNewBed(lane) {
  const report = (error) => lane.check(error.stack.replace(/\n +at .*(node:|campaign\.js).*/g, ''));
  lane.isBroken = false;
  lane.bed = await newTestBed().catch(report);
  if (lane.bed) await PARTS[lane.part].run(lane, lane.bed).catch(report);
  await lane.bed?.close().catch(report);
}

function describeProgress() {
  const ofPart = (part, key) => lanes.reduce((sum, lane) => sum + (lane.part === part ? lane[key] : 0), 0);
  const byPart = parts.map((part) => `${part} ${ofPart(part, 'struck')}/${ofPart(part, 'count')}`);
  return `${tally.faults.length} of ${count} faults (${byPart.join(', ')}), ${tally.broken.length} broken.`;
}

function elapsed() {
  const seconds = Math.round(process.uptime());
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`;
}
