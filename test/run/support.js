import { mkdirSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { folderAt } from '../../lab/folder.js';
import { lab } from '../../lab/lab.js';
import { newFolder, onHost } from '../support/hosts.js';
import { newPerson } from '../support/world.js';

/** The flags of a lease that the lab can find and remove. */
export const IMAGE = ['--image', 'busybox', '--network', 'none', `--flag=--label=${basename(lab.dir)}`];

/** A person with a project that ignores `out/`. `run` starts `envhop run FLAGS -- sh -c SCRIPT`. */
export function newProject(context, files = {}) {
  const person = newPerson(context);
  const here = folderAt(person.project);
  here.write({ '.gitignore': 'out/\n', 'src/a': 'a\n', ...files });
  function run(flags, script, options) {
    const { child, result } = person.start(['envhop', 'run', ...flags, '--', 'sh', '-c', script], options);
    let heard = '';
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (bytes) => (heard += bytes));
    const says = async (pattern) => {
      await context.expect.poll(() => heard).toMatch(pattern);
      return heard;
    };
    return { child, result, says };
  }
  function configure(text) {
    mkdirSync(person.env.ENVHOP_HOME, { recursive: true, mode: 0o700 });
    writeFileSync(`${person.env.ENVHOP_HOME}/config.toml`, text);
  }
  return { person, here, run, configure };
}

/** `wait` is shell text for a command on h1, which goes on after `open`. */
export async function newGate(context) {
  const file = `${await newFolder('h1')}/open`;
  const open = () => onHost('h1', `touch ${file}`);
  context.onTestFinished(open);
  return { wait: `until [ -e ${file} ]; do sleep 0.1; done`, open };
}

export const nameIn = (text) => /docker:(envhop-\w+)/.exec(text)[1];
export const stateOf = (name) => onHost('h1', `docker ps --all --filter name=${name} --format '{{.State}}'`);
