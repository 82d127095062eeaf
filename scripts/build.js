import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

rmSync('dist', { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: { envhop: 'src/cli/main.ts' },
  outdir: 'dist',
  bundle: true,
  // Each command is a chunk of its own, so that a start loads only what it uses.
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  banner: { js: "import { createRequire as _require } from 'node:module'; const require = _require(import.meta.url);" },
  // write-file-atomic only hashes this into its temporary names.
  define: { __filename: 'import.meta.url' },
  metafile: true,
  logLevel: 'warning',
});
chmodSync('dist/envhop.js', 0o755);

// The bundle holds copies of these packages, so it carries their licences.
const folders = new Set(
  Object.keys(metafile.inputs).flatMap((path) => path.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []),
);
const notices = [...folders].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name} ${version} (${license})\n\n${file ? readFileSync(`${folder}/${file}`, 'utf8') : ''}`;
});
writeFileSync('dist/LICENSES.txt', notices.join('\n\n'));
