import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { build } from 'esbuild';
import { lab } from '../lab/lab.js';

/** Imports files of src/, bundled as they are in the package. Node 20 cannot read TypeScript. */
export async function importSource(...paths) {
  const contents = paths.map((path) => `export * from './src/${path}';`).join('\n');
  const outfile = join(lab.dir, `${randomUUID()}.cjs`);
  const options = { bundle: true, platform: 'node', mainFields: ['module', 'main'], logLevel: 'error' };
  await build({ stdin: { contents, resolveDir: '.' }, outfile, ...options });
  return (await import(outfile)).default;
}
