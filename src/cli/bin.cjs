#!/usr/bin/env node
// Node's loader for ES modules alone would use up half of the time that the guard may take.
const [command, option] = process.argv.slice(2);
if (command === 'guard' && option !== '--help' && option !== '-h') require('./guard.cjs');
else import('./envhop.js');
