// Start-up time is mostly the code that is loaded, which can be checked without a clock.
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const read = (name) => readFileSync(`dist/${name}`, 'utf8');

/** The packages in a file of the bundle, and in those that it imports at once. */
function packagesIn(name, seen = new Set()) {
  if (seen.has(name)) return [];
  seen.add(name);
  const text = read(name);
  const imported = [...text.matchAll(/^(?:import|\} from)[^(\n]* "\.\/(.+)";$/gm)].map(([, file]) => file);
  const own = [...text.matchAll(/^\/\/ .*node_modules\/([^/]+)/gm)].map(([, found]) => found);
  return [...new Set([...own, ...imported.flatMap((file) => packagesIn(file, seen))])].sort();
}

test('the program loads commander alone until a command is named', () => {
  expect(packagesIn('envhop.js')).toEqual(['commander']);
});

test('exec loads only small packages beside that', () => {
  const file = readdirSync('dist').find((name) => /^exec-[A-Z\d]{8}\.js$/.test(name));
  expect(packagesIn(file)).toEqual(['commander', 'p-limit', 'smol-toml', 'yocto-queue']);
});

test('the guard holds none of the heavy packages', () => {
  // It is minified, so each is known by a name that it must keep.
  expect(read('guard.cjs')).not.toMatch(/CommanderError|ZodError|ExecaError/);
});
