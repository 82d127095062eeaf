// Puts Codex's runtime where envhop would, so that only the tests of provisioning send and hash 300 MB.
import { chownSync, copyFileSync, linkSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findCodex } from '../../lab/codex.js';
import { lab } from '../../lab/lab.js';
import { Packages } from '../../src/agents/codex/runtime/packages.ts';
import { hostPlatform } from '../../src/agents/codex/runtime/platform.ts';
import { CACHE_VOLUME } from './hosts.js';

/** Each of `caches` is a folder that exists, and the steps from there to a cache folder. */
export function placeRuntimes(caches = Object.keys(lab.hosts).flatMap(cachesOn)) {
  const codex = findCodex();
  const platform = hostPlatform();
  const name = new Packages(codex.version, codex.folder).nameFor(platform);
  // The targets link to one copy, and not to the checkout's files, which a test could then damage.
  const copy = makeOwned(lab.dir, ['runtime']);
  fill(copy, platform.files, codex.folder, copyFileSync);
  const sizes = platform.files.map((file) => `${statSync(join(copy, file)).size}\n`).join('');
  for (const [existing, cache] of caches) {
    const folder = makeOwned(existing, [...cache, 'envhop', name]);
    fill(folder, platform.files, copy, linkSync);
    writeFileSync(join(folder, 'sizes'), sizes);
  }
}

function cachesOn(host) {
  const home = join(lab.dir, host, 'home');
  if (lab.kind === 'loopback') return [[home, ['.cache']]];
  const volume = join(lab.dir, host, 'docker/volumes', CACHE_VOLUME, '_data');
  return [...['dev', 'admin'].map((account) => [join(home, account), ['.cache']]), [volume, []]];
}

/** Makes private folders that belong to the owner of `parent`. */
function makeOwned(parent, steps) {
  const { uid, gid } = statSync(parent);
  return steps.reduce((above, step) => {
    const folder = join(above, step);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    chownSync(folder, uid, gid);
    return folder;
  }, parent);
}

function fill(folder, files, source, place) {
  for (const file of files) {
    makeOwned(folder, dirname(file).split('/'));
    place(join(source, file), join(folder, file));
  }
}
