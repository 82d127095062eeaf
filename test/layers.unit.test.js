// The rules of docs/architecture.md.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const SOURCE = fileURLToPath(new URL('../src', import.meta.url));

/** From the top down. A folder may import from the rows below its own. */
const LAYERS = [
  ['index.ts'],
  ['cli', 'library'],
  ['actions'],
  ['workers', 'sandbox', 'ssh-host'],
  ['agents'],
  ['mcp'],
  ['tools'],
  ['threads'],
  ['leases'],
  ['forward', 'workspace'],
  ['policy'],
  ['machine'],
  ['link'],
  ['hops'],
  ['config'],
  ['base'],
];

const folderOf = (file) => file.split('/')[0];
const depthOf = (file) => LAYERS.findIndex((row) => row.includes(folderOf(file)));
const isAboveMachine = (file) => depthOf(file) < depthOf('machine');

const all = readdirSync(SOURCE, { recursive: true }).filter((name) => /\.\w+$/.test(name));
const textOf = (file) => readFileSync(join(SOURCE, file), 'utf8');
const modules = all.filter((file) => file.endsWith('.ts'));
const scripts = all.filter((file) => file.endsWith('.sh'));

/** Types count too, and so do imports that load late. */
const imports = modules.flatMap((from) =>
  [...textOf(from).matchAll(/(?:from |import\()'(\.[^']+)'/g)]
    .map(([, path]) => ({ from, to: relative(SOURCE, join(SOURCE, dirname(from), path)) }))
    .filter(({ to }) => to !== '../package.json'),
);
const described = (found) => found.map(({ from, to }) => `${from} imports ${to}`);

test('every file belongs to a layer', () => {
  expect(imports.length).toBeGreaterThan(modules.length);
  expect(all.filter((file) => depthOf(file) < 0)).toEqual([]);
});

test('imports point down', () => {
  const crossing = imports.filter(({ from, to }) => folderOf(from) !== folderOf(to) && !to.startsWith('../kit/'));
  expect(described(crossing.filter(({ from, to }) => depthOf(to) <= depthOf(from)))).toEqual([]);
});

test('above machine/, nothing imports the link, the sh implementation or a script', () => {
  const reaching = imports.filter(({ from, to }) => isAboveMachine(from) && /^link\/|^machine\/sh\/|\.sh$/.test(to));
  expect(described(reaching)).toEqual([]);
});

test('no TypeScript hands a shell a script of its own', () => {
  // A flag of -c or -lc that is followed by literal text or by a constant, and not by what a user or model wrote.
  const inline = /'(?:\S*\/)?(?:ba|z)?sh', '-l?c', (?:['"`]|[A-Z_]+\b)/;
  const onlyParses = 'policy/shell/wrappers.ts';
  expect(modules.filter((file) => file !== onlyParses && inline.test(textOf(file)))).toEqual([]);
});

test('link/ and machine/ have no circle of imports', () => {
  const lower = imports.filter(({ from }) => !isAboveMachine(from));
  const done = new Set();
  function circleFrom(file, path) {
    if (path.includes(file)) return [...path.slice(path.indexOf(file)), file].join(' > ');
    if (done.has(file)) return undefined;
    done.add(file);
    return lower
      .filter(({ from }) => from === file)
      .map(({ to }) => circleFrom(to, [...path, file]))
      .find(Boolean);
  }
  expect(modules.map((file) => circleFrom(file, [])).filter(Boolean)).toEqual([]);
});

test('each script starts with a header that names its arguments, or says that it is part of another', () => {
  const headerOf = (file) => /^(?:#.*\n)*/.exec(textOf(file))[0];
  expect(scripts.filter((file) => !/Arguments|[Ss]ource|(Part|The end) of `/.test(headerOf(file)))).toEqual([]);
});

test("no script uses `command exec`, which can end a Mac's bash 3.2", () => {
  expect(scripts.filter((file) => /\bcommand exec\b/.test(textOf(file).replace(/^\s*#.*$/gm, '')))).toEqual([]);
});
