import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const FILES = { '.gitignore': '.env\n', 'a.txt': 'one\n', 'src/b.txt': 'two\n' };

/** Makes the person's project a repository of three files, with an ignored `.env` beside them. */
export function newProject(person, more = {}) {
  const git = (...args) => execFileSync('git', args, { cwd: person.project, env: person.env, encoding: 'utf8' });
  const path = (name) => join(person.project, name);
  const write = (name, text) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), text);
  };
  for (const [name, text] of Object.entries({ ...FILES, ...more, '.env': 'secret\n' })) write(name, text);
  git('init', '--quiet');
  git('add', '.');
  git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '--quiet', '--message=Start');
  return { git, path, write, read: (name) => (existsSync(path(name)) ? readFileSync(path(name), 'utf8') : undefined) };
}

/** The copy that the result of a switch names. */
export const copyIn = (text) => /(\S+) is a copy of the local project/.exec(text)[1];

/** The results of the syncs in the audit log. */
export async function loggedSyncs(person) {
  const lines = (await person.envhop(['log', '--json'])).stdout.trim().split('\n');
  return lines.map((line) => JSON.parse(line)).flatMap(({ action, result }) => (action === 'sync' && result) || []);
}
