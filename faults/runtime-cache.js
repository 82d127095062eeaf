// Codex's runtime, put where envhop would install it, so that no test bed waits for 300 MB to cross its wire.
import { cp, mkdir, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { importSource } from '../bench/import-source.js';
import { findCodex } from '../lab/codex.js';
import { lab, unique } from '../lab/lab.js';

let cache;

/** Resolves to a folder to mount as a container's `~/.cache`. */
export function cacheWithRuntime() {
  cache ??= fill(join(lab.dir, unique('cache')));
  return cache;
}

async function fill(root) {
  const sources = ['packages', 'platform'].map((name) => `agents/codex/runtime/${name}.ts`);
  const { Packages, hostPlatform } = await importSource(...sources);
  const [codex, platform] = [findCodex(), hostPlatform()];
  const folder = join(root, 'envhop', new Packages(codex.version, codex.folder).nameFor(platform));
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await Promise.all(platform.files.map((file) => cp(join(codex.folder, file), join(folder, file))));
  const stats = await Promise.all(platform.files.map((file) => stat(join(folder, file))));
  await writeFile(join(folder, 'sizes'), stats.map(({ size }) => `${size}\n`).join(''));
  return root;
}
