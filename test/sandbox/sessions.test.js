import { existsSync, mkdirSync, readFileSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { must } from '../../lab/programs.js';
import { needs } from '../support/hosts.js';
import { newPerson } from '../support/world.js';
import { transcript } from './transcript.js';

const rollout = (id, folder = 'sessions/2026/01/02') => `${folder}/rollout-2026-01-02T03-04-05-${id}.jsonl`;

function put(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}

function newReader() {
  const person = newPerson();
  const storeOf = (name) => join(person.env.ENVHOP_HOME, 'sandboxes', name, 'history');
  async function list(...args) {
    const { code, stdout, stderr } = await person.envhop(['sessions', ...args, '--json']);
    expect(code, stderr).toBe(0);
    return { rows: JSON.parse(stdout), stderr };
  }
  return { ...person, storeOf, store: storeOf('box'), list };
}

test('it lists when, the first prompt and how to resume, newest first', async () => {
  const { envhop, store, storeOf, list } = newReader();
  expect((await list()).rows).toEqual([]);
  put(store, {
    '../sandbox.json': JSON.stringify({ version: 1, image: 'debian', workspace: '/my work', variables: ['KEY'] }),
    [rollout('a')]: transcript({ id: 'a', prompt: 'Fix \x1b[2Jthe\nbuild' }),
    [rollout('b', 'archived_sessions')]: transcript({ id: 'b', time: '2026-03-01T00:00:00Z', contextBytes: 500_000 }),
  });
  put(storeOf('other'), { [rollout('c')]: transcript({ id: 'c', time: '2025-01-01T00:00:00Z' }) });
  // Nothing but its start is read.
  truncateSync(join(store, rollout('a')), 2 ** 36);

  const run = "envhop sandbox run box --image debian --workspace '/my work' --env KEY --";
  const { rows, stderr } = await list();
  expect(stderr).toBe('');
  expect(rows).toMatchObject([
    { id: 'b', archived: true, prompt: 'Hello', resume: `${run} codex unarchive b && ${run} codex resume b` },
    { id: 'a', sandbox: 'box', archived: false, started: '2026-01-02T03:04:05.000Z', path: join(store, rollout('a')) },
    { id: 'c', sandbox: 'other' },
  ]);
  const { stdout } = await envhop(['sessions', 'box'], { env: { TZ: 'Asia/Tokyo' } });
  expect(stdout).toContain(`2026-01-02 12:04  box  Fix ␛[2Jthe build\n  ${run} codex resume a\n`);
  expect(stdout).not.toContain('other');
  expect(await envhop(['sessions', 'typo'])).toMatchObject({ code: 1, stderr: expect.stringContaining('no history') });
});

test('any prompt comes back as it was typed, up to 200 characters', async () => {
  const { store, list } = newReader();
  const piece = fc.oneof(
    fc.string({ unit: 'grapheme' }),
    fc.constantFrom('"', '\\', '\n==> x <==\n', '\x01', '\x7f\x85'),
  );
  const prompts = fc
    .sample(fc.array(piece, { maxLength: 60, size: 'max' }), { seed: 5, numRuns: 200 })
    .map((p) => p.join(''));
  put(store, Object.fromEntries(prompts.map((prompt, id) => [rollout(id), transcript({ id: `${id}`, prompt })])));
  const { rows } = await list();
  expect(rows.sort((a, b) => a.id - b.id).map((row) => row.prompt)).toEqual(
    prompts.map((prompt) => [...prompt].slice(0, 200).join('')),
  );
});

test('torn and foreign files are reported and skipped, and no symlink or pipe is opened', async () => {
  const { home, store, list } = newReader();
  const good = transcript({ id: 'good' });
  const skipped = {
    [rollout('torn')]: good.slice(0, 120),
    [rollout('empty')]: '',
    [rollout('foreign')]: '{"id":"foreign","type":"note"}\n',
    [rollout('binary')]: Buffer.alloc(5 << 20),
    [rollout('option')]: transcript({ id: '--help' }),
    [rollout('shell')]: transcript({ id: 'a; reboot' }),
    'sessions/notes.txt': good,
  };
  put(store, { ...skipped, [rollout('good')]: `${good}{"timestamp":"cut off mid-wri` });
  put(home, { [rollout('outside')]: transcript({ id: 'outside' }) });
  // One line of 64 GB.
  truncateSync(join(store, rollout('binary')), 2 ** 36);
  const planted = [rollout('link'), 'sessions/2027', 'archived_sessions', rollout('pipe')];
  symlinkSync(join(home, rollout('outside')), join(store, planted[0]));
  symlinkSync(join(home, 'sessions/2026'), join(store, planted[1]));
  symlinkSync(join(home, 'sessions'), join(store, planted[2]));
  must('mkfifo', [join(store, planted[3])]);

  const { rows, stderr } = await list();
  expect(rows).toMatchObject([{ id: 'good', prompt: 'Hello' }]);
  for (const path of [...Object.keys(skipped), ...planted]) expect(stderr).toContain(`Skipped ${join(store, path)}:`);
});

test('import adds conversations and their names, overwrites nothing, and takes nothing else', async (context) => {
  needs(context, 'docker');
  const { envhop, home, store, list } = newReader();
  const name = (id, text) => `${JSON.stringify({ id, thread_name: text })}\n`;
  put(store, {
    [rollout('kept')]: transcript({ id: 'kept', prompt: 'Ours' }),
    [rollout('moved', 'archived_sessions')]: transcript({ id: 'moved', prompt: 'Ours' }),
    'session_index.jsonl': name('kept', 'ours'),
  });
  put(join(home, '.codex'), {
    ...Object.fromEntries(['kept', 'moved', 'new'].map((id) => [rollout(id), transcript({ id, prompt: 'Theirs' })])),
    'session_index.jsonl': name('kept', 'theirs') + name('new', 'fresh'),
    'auth.json': 'secret',
    'sessions/auth.json': 'secret',
  });
  const importing = () => envhop(['sandbox', 'import', 'box', '~/.codex']);
  expect((await importing()).stdout).toContain('Imported 1 conversation into box; 2 were there already');
  expect((await importing()).stdout).toContain('Imported 0 conversations');
  const { rows, stderr } = await list();
  expect(rows.map(({ id, prompt }) => `${id} ${prompt}`).sort()).toEqual(['kept Ours', 'moved Ours', 'new Theirs']);
  expect(stderr).toBe('');
  expect(readFileSync(join(store, 'session_index.jsonl'), 'utf8')).toBe(name('kept', 'ours') + name('new', 'fresh'));

  put(join(home, '.codex'), { [rollout('late', 'sessions/2027')]: transcript({ id: 'late' }) });
  mkdirSync(join(home, 'victim'));
  symlinkSync(join(home, 'victim'), join(store, 'sessions/2027'));
  expect(await importing()).toMatchObject({ code: 1, stderr: expect.stringContaining('holds a symlink') });

  put(home, { 'victim/file': 'mine' });
  expect(await envhop(['sandbox', 'forget', 'box'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--yes'),
  });
  expect(existsSync(store)).toBe(true);
  expect((await envhop(['sandbox', 'forget', 'box', '--yes'])).code).toBe(0);
  expect([existsSync(store), existsSync(join(home, 'victim/file'))]).toEqual([false, true]);
});
