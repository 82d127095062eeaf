#!/usr/bin/env node
const { loadChunk } = require('./load-chunk.cjs');

const words = process.argv.slice(2);
const isGuard = words[0] === 'guard' && words[1] !== '--help' && words[1] !== '-h';
loadChunk(isGuard ? 'guard.cjs' : 'main.cjs').main(words);
