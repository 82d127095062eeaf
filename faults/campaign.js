// Breaks things at random points while envhop works, and checks what it promises. See docs/reliability.md.
import { parseArgs } from 'node:util';
import { lab } from '../lab/lab.js';
import { CLIENTS } from './clients.js';
import { runLane } from './lane.js';
import { runLeaseLane } from './leases.js';
import { runWorkspaceLane } from './workspace.js';

const options = {
  count: { type: 'string', default: '1000' },
  seed: { type: 'string', default: '1' },
  workspace: { type: 'boolean' },
  leases: { type: 'boolean' },
};
const { values } = parseArgs({ options });
const [count, seed] = [Number(values.count), Number(values.seed)];
if (![count, seed].every(Number.isInteger)) throw new Error('--count and --seed take whole numbers.');
if (lab.kind !== 'namespaces') throw new Error('The campaign needs the namespace lab, which needs root on Linux.');

const tally = { struck: 0, table: {}, broken: [], recovered: 0 };
const lanes = ['mcp', ...Object.keys(CLIENTS)];
const [during, runOther] =
  (values.workspace && ['a sync', runWorkspaceLane]) ||
  (values.leases && ['the creation or the end of a lease', runLeaseLane]) ||
  [];
const run = (client, laneSeed) => runOther?.(laneSeed, tally, count) ?? runLane(client, laneSeed, tally, count);
await Promise.all(lanes.map((client, index) => run(client, seed * lanes.length + index)));

console.log(`${tally.struck} faults with seed ${seed}, each during ${during ?? "a call. Codex's model is scripted"}.`);
console.table(tally.table);
if (!runOther) console.log(`${tally.recovered} times, a change was half done or had left files until the next visit.`);
console.log(tally.broken.length === 0 ? 'No promise was broken.' : `Broken:\n${tally.broken.join('\n')}`);
process.exit(tally.broken.length === 0 ? 0 : 1);
