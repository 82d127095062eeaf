// Runs every suite in suites/, or those whose names are given: npm run bench -- link
import { readdirSync } from 'node:fs';
import { availableParallelism, cpus, loadavg } from 'node:os';

/** The first takes ten minutes, and the second leaves servers running. */
const LAST = ['outage', 'clusters'];

const all = readdirSync(new URL('suites', import.meta.url)).map((file) => file.replace(/\.js$/, ''));
const wanted =
  process.argv.length > 2 ? process.argv.slice(2) : [...all.filter((name) => !LAST.includes(name)), ...LAST];
const unknown = wanted.find((name) => !all.includes(name));
if (unknown) throw new Error(`There is no suite ${unknown}. There are: ${all.join(', ')}.`);

console.log(
  `Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}`,
);
for (const name of wanted) {
  console.log(`\n${name}`);
  await (await import(`./suites/${name}.js`)).default();
}
