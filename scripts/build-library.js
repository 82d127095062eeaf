import { copyFileSync, readFileSync } from 'node:fs';
import { build } from 'esbuild';

/** The library runs in someone else's process, which these packages would change as soon as they load or work. */
const STAND_INS = {
  // It listens for signals, and replaces process.emit. Without it, a lock that is held at an exit goes stale instead.
  'signal-exit': 'const onExit = () => () => {}; module.exports = Object.assign(onExit, { onExit });',
  // It replaces process.cwd, process.chdir and fs.close. A copy, since proper-lockfile notes something on it.
  'graceful-fs': "module.exports = { ...require('node:fs') };",
};

/** zod keeps its settings on globalThis, where the user's own zod would share them. */
const hideGlobalsFromZod = {
  name: 'hide-globals-from-zod',
  setup(bundler) {
    bundler.onLoad({ filter: /\/zod\/v4\/core\/(core|registries)\.js$/ }, ({ path }) => ({
      contents: `const globalThis = {};\n${readFileSync(path, 'utf8')}`,
    }));
  },
};

const useStandIns = {
  name: 'use-stand-ins',
  setup(bundler) {
    const filter = new RegExp(`^(${Object.keys(STAND_INS).join('|')})$`);
    bundler.onResolve({ filter }, ({ path }) => ({ path, namespace: 'stand-in' }));
    bundler.onLoad({ filter, namespace: 'stand-in' }, ({ path }) => ({ contents: STAND_INS[path] }));
  },
};

/** One file that needs no other, so that a user's own bundler can take it in. `common` are esbuild's options. */
export async function buildLibrary(common) {
  await build({
    ...common,
    entryPoints: ['src/index.ts'],
    outfile: 'dist/index.js',
    format: 'esm',
    plugins: [useStandIns, hideGlobalsFromZod, ...common.plugins],
    // Names stay, for stack traces.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    // Neither uses import.meta, which a user's bundle may lack. Only Node's own modules are required, and
    // write-file-atomic only hashes the file's name into its temporary names.
    banner: {
      js: "import { createRequire as _require } from 'node:module'; const require = _require(process.execPath);",
    },
    define: { __filename: '"envhop"' },
  });
  copyFileSync('src/library/api.d.ts', 'dist/index.d.ts');
}
