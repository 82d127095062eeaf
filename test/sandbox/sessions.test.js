import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { must } from '../../lab/programs.js';
import { needs, onHost, unique } from '../support/hosts.js';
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
  expect(stdout).toContain(`2026-01-02 12:04  box  Fix ␛[2Jthe build\n  envhop sandbox resume box a\n`);
  expect(stdout).not.toContain('other');
  expect(await envhop(['sessions', 'typo'])).toMatchObject({ code: 1, stderr: expect.stringContaining('no history') });
});

test('a second listing reads only what has changed, and a damaged record of the first is made again', async () => {
  const { store, list } = newReader();
  const prompts = async () => (await list()).rows.map(({ id, prompt }) => `${id} ${prompt}`).sort();
  const write = (id, prompt, seconds) => {
    put(store, { [rollout(id)]: transcript({ id, prompt }) });
    utimesSync(join(store, rollout(id)), seconds, seconds);
  };
  for (const id of ['gone', 'longer', 'newer', 'same']) write(id, 'one', 1000);
  expect(await prompts()).toEqual(['gone one', 'longer one', 'newer one', 'same one']);

  rmSync(join(store, rollout('gone')));
  write('added', 'two', 1);
  write('longer', 'three', 1000);
  write('newer', 'two', 1001);
  // With its size and time as they were, it is not opened.
  write('same', 'two', 1000);
  expect(await prompts()).toEqual(['added two', 'longer three', 'newer two', 'same one']);
  expect(readFileSync(join(store, '../listing.json'), 'utf8')).not.toContain('gone');
  put(store, { '../listing.json': '{"version":1,"transcripts":[{"pa' });
  expect(await prompts()).toEqual(['added two', 'longer three', 'newer two', 'same two']);
});

test('show prints a conversation by the start of its id, and its text stays text', async () => {
  const { envhop, store, storeOf } = newReader();
  const line = (type, payload) => `${JSON.stringify({ timestamp: '2026-01-02T03:05:00Z', type, payload })}\n`;
  const item = (fields) => line('event_msg', { type: 'item_completed', item: fields });
  const output = Array.from({ length: 20 }, (_, index) => `line ${index}\n`).join('');
  const rest = [
    item({ type: 'CommandExecution', command: ['sh', '-lc', 'make'], aggregated_output: output, exit_code: 2 }),
    'torn {\n',
    item({ type: 'AgentMessage', content: [{ text: 'Done\x1b]0;title\x07\nYou, 2026' }] }),
  ];
  const older = [
    line('session_meta', { id: 'ab2' }),
    line('event_msg', { type: 'user_message', message: 'Old' }),
    line('response_item', { type: 'function_call', name: 'shell', arguments: '{}' }),
    line('event_msg', { type: 'agent_message', message: 'Answer' }),
  ];
  put(store, { [rollout('ab1')]: transcript({ id: 'ab1' }) + rest.join(''), [rollout('ab2')]: older.join('') });
  const show = (...words) => envhop(['sessions', 'show', ...words], { env: { TZ: 'UTC' } });

  expect((await show('AB1')).stdout).toBe(
    '2026-01-02 03:04  box  Hello\n  envhop sandbox resume box ab1\n\nYou, 2026-01-02 03:04\n  Hello\n\n' +
      'Codex, 2026-01-02 03:05\n  $ make\n  │ line 0\n  │ line 1\n  │ line 2\n  │ … 15 more lines\n' +
      '  │ line 18\n  │ line 19\n  │ (exit 2)\n  Done\n  You, 2026\n',
  );
  expect((await show('ab1', '--full')).stdout).toContain('line 10');
  expect(JSON.parse((await show('ab2', '--json')).stdout)).toMatchObject({
    id: 'ab2',
    messages: [
      { role: 'user', text: 'Old' },
      { role: 'tool', text: 'shell {}' },
      { role: 'agent', text: 'Answer' },
    ],
  });
  expect(await show('ab')).toMatchObject({ code: 1, stderr: expect.stringContaining('2 ids start with "ab"') });
  expect(await show('x')).toMatchObject({ code: 1, stderr: expect.stringContaining('No conversation has the id') });
  expect((await show()).code).toBe(2);
  put(storeOf('show'), { [rollout('c')]: transcript({ id: 'c' }) });
  expect((await show()).stdout).toContain('envhop sandbox resume show c');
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

test('a store travels to a host and back, with what was said there meanwhile', async (context) => {
  needs(context, 'docker');
  const { envhop, storeOf, list } = newReader();
  const name = unique('sb');
  const [store, notes] = [storeOf(name), 'projects/-workspace/memory/odd \\n "name".md'];
  put(store, {
    '../sandbox.json': JSON.stringify({ version: 1, image: 'busybox', dockerArgs: ['--privileged'] }),
    [rollout('a')]: transcript({ id: 'a' }),
    [rollout('b')]: transcript({ id: 'b' }),
    [notes]: 'remembered',
    'session_index.jsonl': '{"id":"a","thread_name":"first"}\n',
  });
  utimesSync(join(store, rollout('a')), 1e9, 1e9);
  const importing = (...words) => envhop(['sandbox', 'import', name, ...words]);
  expect((await importing('--on', 'ssh:h1', '--from', 'local')).stdout).toMatch(/^Imported 2 .*\nIts image is busybox/);
  const { rows } = await list(name, '--on', 'ssh:h1');
  const { path, updated } = rows.find(({ id }) => id === 'a');
  expect(updated).toBe(new Date(1e12).toISOString());
  const there = path.slice(0, -rollout('a').length - 1);
  const found = await onHost('h1', `cd ${there}; cat projects/*/*/* session_index.jsonl ../sandbox.json; ls ..`);
  expect(found).toMatch(/^remembered.*"first".*\n.*"dockerArgs":\[\].*\nhistory\nlisting.json\nsandbox.json$/);

  await onHost('h1', `cd ${there}; echo '{"said":"there"}' | tee -a ${rollout('a')} >>${rollout('b')}`);
  appendFileSync(join(store, rollout('b')), '{"said":1}\n');
  expect(await importing('--from', 'ssh:h1')).toMatchObject({
    stdout: `Imported 0 conversations into ${name}; brought 1 up to date; 1 was there already.\n`,
    stderr: expect.stringContaining(`${rollout('b')} went on in both places`),
  });
  expect(readFileSync(join(store, rollout('a')), 'utf8')).toBe(`${transcript({ id: 'a' })}{"said":"there"}\n`);
  expect(readFileSync(join(store, rollout('b')), 'utf8')).toBe(`${transcript({ id: 'b' })}{"said":1}\n`);
  expect((await envhop(['sandbox', 'import', 'copy', `ssh:h1:${there}`])).stdout).toContain('Imported 2 conversations');
});
