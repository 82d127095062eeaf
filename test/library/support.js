// The library is tested as its users have it: imported by name, in a process of their own.
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../lab/programs.js';
import { unique } from '../support/hosts.js';
import { newPerson } from '../support/world.js';

const PRELUDE = `import { exec } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { get } from 'node:http';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { connect, EnvhopError } from 'envhop';
const failure = (call) => call.then(
  () => 'no error',
  (error) => (error instanceof EnvhopError ? error.code + ': ' + error.message : 'no EnvhopError: ' + error.stack),
);
const shell = async (command) => (await promisify(exec)(command)).stdout;
const tools = { connect, failure, fs, get, once, shell, text };`;

export function newAuthor(context) {
  const person = newPerson(context);
  mkdirSync(join(person.home, 'node_modules'));
  symlinkSync(ROOT, join(person.home, 'node_modules/envhop'));

  /** Only the function's text travels. It gets the prelude's tools and `values`, and its result is printed as JSON. */
  function write(main, values = {}) {
    const file = join(person.home, `${unique('script')}.mjs`);
    const call = `(${main})({ ...tools, ...${JSON.stringify(values)} })`;
    writeFileSync(file, `${PRELUDE}\nconsole.log(JSON.stringify(await ${call}));\n`);
    return file;
  }

  /** The process must exit by itself, and print nothing else. */
  async function script(main, values, options) {
    const { code, stdout, stderr } = await person.start(['node', write(main, values)], options).result;
    context.expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    return JSON.parse(stdout);
  }

  return { ...person, write, script };
}
