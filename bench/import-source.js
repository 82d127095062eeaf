import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { build } from 'esbuild';
import { lab } from '../lab/lab.js';
import { esbuildShellLoader } from '../scripts/shell-loader.js';

/** Returns the path of a bundle, made as the package's is. Node 20 cannot read TypeScript. */
export async function bundle(input) {
  const outfile = join(lab.dir, `${randomUUID()}.cjs`);
  await build({
    ...input,
    outfile,
    bundle: true,
    platform: 'node',
    mainFields: ['module', 'main'],
    logLevel: 'error',
    plugins: [esbuildShellLoader],
  });
  return outfile;
}

/** Imports files of src/. */
export async function importSource(...paths) {
  const contents = paths.map((path) => `export * from './src/${path}';`).join('\n');
  return (await import(await bundle({ stdin: { contents, resolveDir: '.' } }))).default;
}
