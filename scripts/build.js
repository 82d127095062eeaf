import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { buildLibrary } from './build-library.js';
import { buildProgram } from './build-program.js';
import { esbuildShellLoader } from './shell-loader.js';

// ssh2 tries its two native addons, and does without them if they fail to load.
const leaveOutAddons = {
  name: 'leave-out-addons',
  setup(bundler) {
    bundler.onResolve({ filter: /^cpu-features$|\.node$/ }, () => ({ path: 'addon', namespace: 'left-out' }));
    bundler.onLoad({ filter: /./, namespace: 'left-out' }, () => ({ contents: 'throw new Error("Not bundled.");' }));
  },
};

rmSync('dist', { recursive: true, force: true });
mkdirSync('dist');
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
const metafile = await buildProgram(common);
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
