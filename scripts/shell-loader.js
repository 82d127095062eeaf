// Turns `import SCRIPT from './name.sh'` into a `Script`, for the build and for the tests.
// Scripts cross the link with each request, so comment lines, blank lines and indentation are left out, also inside
// quotes. A line that only sources another .sh file, such as `. ./alive.sh`, is replaced by that file.
import { readFileSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

const SOURCE = fileURLToPath(new URL('../src', import.meta.url));

export const loadScript = (path) => ({ name: relative(SOURCE, path), text: linesOf(path, new Set([path])).join('\n') });

function linesOf(path, included) {
  return readFileSync(path, 'utf8')
    .split('\n')
    .flatMap((indented) => {
      const line = indented.trimStart();
      if (line === '' || /^#(?!!)/.test(line)) return [];
      const sourced = /^\. (\.\.?\/\S+\.sh)$/.exec(line)?.[1];
      if (!sourced) return [line];
      const file = resolve(dirname(path), sourced);
      return included.has(file) ? [] : linesOf(file, included.add(file));
    });
}

const moduleOf = (path) => `export default ${JSON.stringify(loadScript(path))};`;

export const esbuildShellLoader = {
  name: 'shell-scripts',
  setup: (bundler) => bundler.onLoad({ filter: /\.sh$/ }, ({ path }) => ({ contents: moduleOf(path) })),
};

export const viteShellLoader = {
  name: 'shell-scripts',
  load(path) {
    // The build takes these as plain text, by their import attribute.
    if (/\.(zsh|fish|pl|py)$/.test(path)) return `export default ${JSON.stringify(readFileSync(path, 'utf8'))};`;
    return path.endsWith('.sh') ? moduleOf(path) : undefined;
  },
};
