// Keeps a lab open for as long as the person's shell runs in it.
import { lab } from './lab.js';
import { attend } from './programs.js';

console.log(
  `The lab is open, and \`npm test\` uses it until you leave this shell. To visit a host: ${lab.dir}/bin/ssh h1`,
);
process.exitCode = await attend([process.env.SHELL || 'sh'], process.env);
