// Builds the `envhop` command. Loading code is most of its start, so it is split into chunks, of which a command loads
// only its own, and each chunk is compiled ahead. src/cli/load-chunk.cjs loads them.
import { execFileSync } from 'node:child_process';
import { chmodSync, copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { relative } from 'node:path';
import { gzipSync } from 'node:zlib';
import { build, transform } from 'esbuild';

const RARELY_NEEDED_BY_GUARD = { 'remote-view': 'src/workers/guard/remote-view.ts', location: 'src/hops/location.ts' };

const PACKAGE = /^.*node_modules\/((?:@[^/]+\/)?[^/]+)/;

/** With this, `import()` becomes `require()` too, and Node never starts its slower loader for ES modules. */
const COMMONJS = { format: 'cjs', supported: { 'dynamic-import': false } };

/** Its WebAssembly would be a fifth of the package, and is seldom needed. */
const compressImageLibrary = {
  name: 'compress-image-library',
  setup(bundler) {
    bundler.onLoad({ filter: /photon-node\/photon_rs\.js$/ }, ({ path }) => {
      writeFileSync('dist/photon_rs_bg.wasm.gz', gzipSync(readFileSync(path.replace(/\.js$/, '_bg.wasm'))));
      const [source, read] = [readFileSync(path, 'utf8'), "require('fs').readFileSync(path)"];
      if (!source.includes(read)) throw new Error('photon has changed how it reads its WebAssembly.');
      return { contents: source.replace(read, "require('zlib').gunzipSync(require('fs').readFileSync(path + '.gz'))") };
    });
  },
};

/** `common` holds esbuild's options for every bundle. Returns esbuild's metafile. */
export async function buildProgram(common) {
  const [metafile] = await Promise.all([buildChunks(common), buildGuard(common)]);
  copyFileSync('src/cli/load-chunk.cjs', 'dist/load-chunk.cjs');
  copyFileSync('src/cli/bin.cjs', 'dist/envhop.cjs');
  chmodSync('dist/envhop.cjs', 0o755);
  // In a process of its own, since it runs the top level of every library.
  execFileSync(process.execPath, ['scripts/write-code-cache.js'], { stdio: 'inherit' });
  return metafile;
}

/** esbuild can split only ES modules, so each chunk is converted afterwards. */
async function buildChunks(common) {
  const { metafile, outputFiles } = await build({
    ...common,
    entryPoints: { main: 'src/cli/main.ts', ...RARELY_NEEDED_BY_GUARD },
    outdir: 'dist',
    outExtension: { '.js': '.cjs' },
    plugins: [...common.plugins, compressImageLibrary],
    splitting: true,
    inject: ['scripts/common-chunk.js'],
    format: 'esm',
    // The loader gives each chunk its URL under this name.
    define: { 'import.meta.url': '__fileUrl' },
    metafile: true,
    write: false,
  });
  const convert = async ({ path, text }) => {
    const { inputs, bytes } = metafile.outputs[relative('.', path)];
    const libraries = Object.entries(inputs).filter(([input]) => PACKAGE.test(input));
    const packages = new Set(libraries.map(([input]) => PACKAGE.exec(input)[1]));
    const libraryBytes = libraries.reduce((sum, [, { bytesInOutput }]) => sum + bytesInOutput, 0);
    const { code } = await transform(text, {
      ...COMMONJS,
      platform: 'node',
      target: common.target,
      banner: `// Packages: ${[...packages].join(' ')}\n'use strict';`,
      minifyWhitespace: true,
      minifySyntax: true,
      // envhop's own functions keep their names, which a trace shows.
      minifyIdentifiers: libraryBytes > 0.75 * bytes,
      // Node prints the whole line on which an error was thrown.
      lineLimit: 200,
    });
    writeFileSync(path, code);
  };
  await Promise.all(outputFiles.map(convert));
  return metafile;
}

/** The guard runs before each of a worker's commands: one small file, which loads the rest only when it needs it. */
function buildGuard(common) {
  const leaveOutRest = {
    name: 'leave-out-rest',
    setup(bundler) {
      for (const name of Object.keys(RARELY_NEEDED_BY_GUARD)) {
        bundler.onResolve({ filter: new RegExp(`/${name}\\.ts$`) }, () => ({ path: `./${name}.cjs`, external: true }));
      }
    },
  };
  return build({
    ...common,
    ...COMMONJS,
    entryPoints: ['src/cli/guard-main.ts'],
    outfile: 'dist/guard.cjs',
    minify: true,
    plugins: [...common.plugins, leaveOutRest],
  });
}
