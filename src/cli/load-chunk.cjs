// Loads the chunks of the built program, each with the code that V8 compiled for it during the build.
// Under another version of Node there is no such code, and a chunk is compiled as usual.
const { existsSync, readFileSync } = require('node:fs');
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { Script } = require('node:vm');

const folderUrl = pathToFileURL(__dirname).href;
const chunks = new Map();

const cacheOf = (name) => join(__dirname, `compiled-${process.version}-${process.arch}`, `${name}.bin`);

/** Takes the name of a file in this folder, and returns its exports. */
function loadChunk(name) {
  if (chunks.has(name)) return chunks.get(name).module.exports;
  const [filename, cache] = [join(__dirname, name), cacheOf(name)];
  const source = `(function (require, module, __filename, __dirname, __fileUrl) {${readFileSync(filename, 'utf8')}\n})`;
  const script = new Script(source, { filename, cachedData: existsSync(cache) ? readFileSync(cache) : undefined });
  const module = { exports: {} };
  script.runInThisContext()(requireFromChunk, module, filename, __dirname, `${folderUrl}/${name}`);
  // Only now, so that a chunk which threw is never taken for loaded. No chunk imports itself in a circle.
  chunks.set(name, { script, module });
  return module.exports;
}

const requireFromChunk = (id) => (id.startsWith('./') ? loadChunk(id.slice(2)) : require(id));

module.exports = { loadChunk, chunks, cacheOf };
