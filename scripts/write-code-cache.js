// Stores V8's compiled form of each chunk in dist/. V8 compiles a function when it is first called, so every chunk is
// loaded first, and the cache then holds all that loading needs.
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import loader from '../dist/load-chunk.cjs';

const NOT_CHUNKS = ['envhop.cjs', 'load-chunk.cjs'];

const names = readdirSync('dist').filter((name) => name.endsWith('.cjs') && !NOT_CHUNKS.includes(name));
for (const name of names) loader.loadChunk(name);
mkdirSync(dirname(loader.cacheOf(names[0])), { recursive: true });
for (const [name, { script }] of loader.chunks) writeFileSync(loader.cacheOf(name), script.createCachedData());
