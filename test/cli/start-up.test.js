// Start-up time is mostly the code that is loaded and compiled, which can be checked without a clock.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';

const REPORT = `const { chunks } = require('./dist/load-chunk.cjs');
process.on('exit', () => {
  const loaded = [...chunks].map(([name, { script }]) => ({ name, wasCompiled: script.cachedDataRejected !== false }));
  require('node:fs').writeSync(3, JSON.stringify(loaded));
});
require('./dist/envhop.cjs');`;

function chunksLoadedBy(...words) {
  const stdout = execFileSync(
    'sh',
    ['-c', '"$@" 3>&1 >/dev/null', 'sh', process.execPath, '-e', REPORT, 'envhop', ...words],
    { env: { PATH: process.env.PATH } },
  );
  return JSON.parse(stdout);
}

/** Each chunk starts with a line that names the packages in it. */
function packagesLoadedBy(...words) {
  const texts = chunksLoadedBy(...words).map(({ name }) => readFileSync(`dist/${name}`, 'utf8'));
  return [...new Set(texts.flatMap((text) => /^\/\/ Packages: (.+)/.exec(text)?.[1].split(' ') ?? []))].sort();
}

test('the program loads commander alone until a command is named', () => {
  expect(packagesLoadedBy('--version')).toEqual(['commander']);
});

test('exec loads only small packages beside that', () => {
  expect(packagesLoadedBy('exec', '--help')).toEqual(['commander', 'p-limit', 'smol-toml', 'yocto-queue']);
});

test('the guard holds none of the heavy packages', () => {
  // It is minified, so each is known by a name that it must keep.
  expect(readFileSync('dist/guard.cjs', 'utf8')).not.toMatch(/CommanderError|ZodError|ExecaError/);
});

test('V8 accepts the code that the build compiled', () => {
  const chunks = chunksLoadedBy('help', 'codex');
  expect(new Set(chunks.map(({ wasCompiled }) => wasCompiled))).toEqual(new Set([false]));
});

test('it also runs with no compiled code, as after an upgrade of Node, and with code that V8 rejects', () => {
  const folder = mkdtempSync(join(tmpdir(), 'installed-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const name of readdirSync('dist').filter((one) => one.endsWith('.cjs')))
    cpSync(`dist/${name}`, join(folder, name));
  const help = (...argv) => execFileSync(process.execPath, [...argv, 'exec', '--help'], { encoding: 'utf8' });
  expect(help(join(folder, 'envhop.cjs'))).toContain('Usage: envhop exec');
  // Compiled code holds only under the V8 flags that it was made with.
  expect(help('--max-lazy', 'dist/envhop.cjs')).toContain('Usage: envhop exec');
});
