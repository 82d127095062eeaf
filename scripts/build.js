import { chmodSync, copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { buildLibrary } from './build-library.js';
import { esbuildShellLoader } from './shell-loader.js';

const COMMONJS_GLOBALS = `import { createRequire as _require } from 'node:module';
const require = _require(import.meta.url);
const _dirname = require('node:path').dirname(require('node:url').fileURLToPath(import.meta.url));`;

// ssh2 tries its two native addons, and does without them if they fail to load.
const leaveOutAddons = {
  name: 'leave-out-addons',
  setup(bundler) {
    bundler.onResolve({ filter: /^cpu-features$|\.node$/ }, () => ({ path: 'addon', namespace: 'left-out' }));
    bundler.onLoad({ filter: /./, namespace: 'left-out' }, () => ({ contents: 'throw new Error("Not bundled.");' }));
  },
};

const RARELY_NEEDED_BY_GUARD = { 'remote-view': 'src/workers/guard/remote-view.ts', location: 'src/hops/location.ts' };

rmSync('dist', { recursive: true, force: true });
const common = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  plugins: [esbuildShellLoader, leaveOutAddons],
  logLevel: 'warning',
};
// Its libraries are among the program's, whose licences are gathered below.
const library = buildLibrary(common);
const { metafile } = await build({
  ...common,
  entryPoints: { envhop: 'src/cli/main.ts', ...RARELY_NEEDED_BY_GUARD },
  outdir: 'dist',
  // Each command is a chunk of its own, so that a start loads only what it uses.
  splitting: true,
  inject: ['scripts/common-chunk.js'],
  format: 'esm',
  banner: { js: COMMONJS_GLOBALS },
  // write-file-atomic only hashes the first into its temporary names. photon finds its WebAssembly by the second.
  define: { __filename: 'import.meta.url', __dirname: '_dirname' },
  metafile: true,
});

// The guard runs before each of a worker's commands: one small file, which loads the rest only when it needs it.
const leaveOutRest = {
  name: 'leave-out-rest',
  setup(bundler) {
    for (const name of Object.keys(RARELY_NEEDED_BY_GUARD)) {
      bundler.onResolve({ filter: new RegExp(`/${name}\\.ts$`) }, () => ({ path: `./${name}.js`, external: true }));
    }
  },
};
await build({
  ...common,
  entryPoints: ['src/cli/guard-main.ts'],
  outfile: 'dist/guard.cjs',
  format: 'cjs',
  minify: true,
  plugins: [esbuildShellLoader, leaveOutRest],
});
// The mod runs inside Claude Code, which loads one plain file.
await build({ entryPoints: ['src/agents/claude/built-ins/mod.ts'], outfile: 'dist/claude-mod.js', format: 'esm' });
// These two run inside OpenCode, which supplies the libraries of its screen.
await build({
  ...common,
  entryPoints: {
    'opencode-plugin': 'src/agents/opencode/plugin.ts',
    'opencode-screen': 'src/agents/opencode/screen.ts',
  },
  outdir: 'dist',
  format: 'esm',
  external: ['solid-js', '@opentui/solid'],
});
await library;
copyFileSync('node_modules/@silvia-odwyer/photon-node/photon_rs_bg.wasm', 'dist/photon_rs_bg.wasm');
copyFileSync('src/cli/bin.cjs', 'dist/envhop.cjs');
for (const program of ['dist/envhop.cjs', 'dist/envhop.js']) chmodSync(program, 0o755);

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
