import { expect, test } from 'vitest';
import { newWire, onHost, unique } from '../support/hosts.js';
import { newMcp, sessionOf } from '../support/mcp.js';
import { newPerson } from '../support/world.js';
import { copyIn, loggedSyncs, newProject } from './agents-support.js';

const BRING = { target: 'ssh:h1', bring: true };
const YES = { action: 'accept', content: {} };
const NO = { action: 'accept', content: { answer: 'no' } };
/** What a client that runs unattended says by itself. */
const DECLINED = { action: 'decline' };

async function withProject(options = {}, files = {}) {
  const person = newPerson();
  const project = newProject(person, files);
  return { project, person, mcp: await newMcp({ person, ...options }) };
}

/** Plays a person who gives these answers in turn. */
function answering(...answers) {
  const asked = [];
  return { asked, answers, answer: ({ message }) => asked.push(message) && answers.shift() };
}

test('one question lets the project in, saves arrive before a call, and changes come home after it', async () => {
  const { asked, answer } = answering(YES);
  const { mcp, project, person } = await withProject({ flags: [], answer });
  const copy = copyIn(await mcp.ok('env_switch', BRING));
  expect(asked).toEqual([
    'Let the agent run commands and change files in ssh:h1? ' +
      `This sends the project ${person.project} (3 files, 13 B), and changes made there come home. Ignored files stay here.`,
  ]);
  expect(await mcp.output('pwd; cat src/b.txt; test -e .env || echo no secret')).toBe(`${copy}\ntwo\nno secret`);

  // Each save falls into the sync that follows the call before it.
  for (let round = 0; round < 10; round++) {
    project.write('a.txt', `saved ${round}\n`);
    expect(await mcp.output('cat a.txt')).toBe(`saved ${round}`);
  }
  await mcp.ok('write_file', { path: 'new.txt', content: 'made there\n' });
  await expect.poll(() => project.read('new.txt')).toBe('made there\n');
  expect(await mcp.ok('env_sync')).toMatch(/^\[ssh:h1\] (?=.*a\.txt)(?=.*new\.txt)/s);
  expect(await mcp.ok('env_sync')).not.toMatch(/\.txt/);

  const gate = `/tmp/${unique('go')}`;
  const job = await mcp.run(`until rm ${gate} 2>/dev/null; do sleep 0.1; done; echo late >late`, { yield_time_ms: 0 });
  await onHost('h1', `touch ${gate}`);
  expect(await mcp.ok('write_stdin', { session_id: sessionOf(job), yield_time_ms: 60_000 })).toContain('exit 0');
  await expect.poll(() => project.read('late')).toBe('late\n');

  await mcp.ok('env_sync');
  await onHost('h1', `echo left >${copy}/left`);
  await mcp.ok('env_switch', { target: 'local' });
  expect(project.read('left')).toBe('left\n');
  expect(asked).toHaveLength(1);
  expect(await loggedSyncs(person)).toEqual(expect.arrayContaining(['3 files sent', '1 file came home']));
});

test('--bring starts in the matching folder, an exit brings changes home, and a thread resumes with its copy', async () => {
  const person = newPerson();
  const project = newProject(person);
  const inSrc = { ...person, project: project.path('src') };
  const first = await newMcp({ person: inSrc, flags: ['--target', 'ssh:h1', '--bring'] });
  const thread = { thread: 'kept' };
  const folder = await first.output('pwd', {}, thread);
  expect(folder).toMatch(/\/project-\w+\/src$/);
  await first.ok('env_sync', {}, thread);
  await onHost('h1', `echo bye >${folder}/b.txt`);
  await first.quit();
  expect(project.read('src/b.txt')).toBe('bye\n');

  project.write('src/b.txt', 'meanwhile\n');
  const second = await newMcp({ person });
  expect(await second.output('cat b.txt; echo more >c.txt', {}, thread)).toBe('meanwhile');
  await expect.poll(() => project.read('src/c.txt')).toBe('more\n');
});

test('a conflict is told to the model once, and shows in the status', async () => {
  const { mcp, project, person } = await withProject();
  const folder = copyIn(await mcp.ok('env_switch', BRING));
  await onHost('h1', `echo theirs >${folder}/a.txt`);
  project.write('a.txt', 'ours\n');
  expect(await mcp.run('cat a.txt')).toMatch(/theirs\nenvhop: .*a\.txt/s);
  expect(await mcp.output('cat a.txt')).toBe('theirs');
  expect(project.read('a.txt')).toBe('ours\n');

  const conflicts = [{ path: 'a.txt', reason: expect.any(String) }];
  const workspaces = [{ project: person.project, target: 'ssh:h1', folder, conflicts, held: [] }];
  expect(JSON.parse((await person.envhop(['status', '--json'])).stdout)).toMatchObject([
    { threads: [{ workspace: { project: person.project, folder } }], workspaces },
  ]);
  await mcp.close();
  expect((await person.envhop(['status'])).stdout).toMatch(/workspace .* ssh:h1 .*\n +conflict +a\.txt/);
  expect(JSON.parse((await person.envhop(['status', '--workspaces', '--json'])).stdout)).toEqual(workspaces);
});

test("a held file needs a yes, and only the person's own no holds until that file changes", async () => {
  const { asked, answers, answer } = answering();
  const { mcp, project, person } = await withProject({ answer });
  await mcp.ok('env_switch', BRING);
  const change = async (command, ...given) => {
    await mcp.run(command);
    answers.push(...given);
    asked.length = 0;
    return mcp.ok('env_sync');
  };
  expect(await change('echo 1 >.envrc', DECLINED)).toContain('.envrc');
  expect((await person.envhop(['log'])).stdout).not.toContain('declined');
  expect(await change('echo 1 >plain', NO)).toContain('.envrc');
  expect([asked.length, project.read('.envrc'), project.read('plain')]).toEqual([1, undefined, '1\n']);
  await change('echo {} >.mcp.json', YES);
  expect(asked).toEqual([expect.stringMatching(/^Let this change come home from ssh:h1\? \.mcp\.json /)]);
  expect([project.read('.envrc'), project.read('.mcp.json')]).toEqual([undefined, '{}\n']);
  await change('true');
  expect(asked).toEqual([]);
  await change('echo 2 >.envrc', YES);
  expect(project.read('.envrc')).toBe('2\n');
});

test("envhop.toml's include is followed only after a yes to that very list", async () => {
  const toml = (...list) => `[workspace]\ninclude = ${JSON.stringify(list)}\n`;
  const { mcp, project, person } = await withProject({}, { 'envhop.toml': toml('.env') });
  const secretIn = (client) => client.output('cat .env 2>/dev/null || echo none');
  expect(await mcp.ok('env_switch', BRING)).toContain('includes (.env) are not sent');
  expect(await secretIn(mcp)).toBe('none');
  await mcp.close();

  const { asked, answer } = answering(YES, YES, NO);
  const asking = await newMcp({ person, flags: [], answer });
  await asking.ok('env_switch', BRING);
  expect(asked).toEqual([
    expect.stringContaining('includes ignored files: .env.'),
    expect.stringContaining('except .env.'),
  ]);
  expect(await secretIn(asking)).toBe('secret');
  const later = await newMcp({ person });
  await later.ok('env_switch', { target: 'ssh:h2', bring: true });
  expect(await secretIn(later)).toBe('secret');
  await later.close();

  project.write('.gitignore', '.env\nkey\n');
  project.write('key', 'private\n');
  project.write('envhop.toml', toml('.env', 'key'));
  for (const _ of [1, 2]) expect(await asking.ok('env_sync')).toContain('the answer was no');
  expect(asked).toHaveLength(3);
  expect(await asking.output('test -e key || echo none')).toBe('none');
  expect(project.read('.env')).toBe('secret\n');
});

test('a sync that the link fails is logged once and tried again, and a denied target is not synced with', async () => {
  const wire = await newWire('h1');
  const { mcp, project, person } = await withProject();
  const folder = copyIn(await mcp.ok('env_switch', { target: wire.id, bring: true }));
  await onHost('h1', `echo kept >${folder}/kept`);
  wire.setDown(true);
  wire.cut();
  expect(await mcp.ok('env_switch', { target: 'local' })).toContain(`could not be synced with ${wire.id}`);
  expect(project.read('kept')).toBeUndefined();
  wire.setDown(false);
  await expect.poll(() => project.read('kept')).toBe('kept\n');
  await expect
    .poll(() => loggedSyncs(person))
    .toEqual(['3 files sent', expect.stringContaining(wire.id), '1 file came home']);

  expect(await mcp.ok('env_switch', { target: wire.id })).toContain(`Folder ${folder},`);
  await person.envhop(['deny', wire.id]);
  await onHost('h1', `echo no >${folder}/denied`);
  project.write('unsent', '');
  expect(await mcp.fails('env_sync')).toContain('has denied');
  await mcp.close();
  expect([project.read('denied'), await onHost('h1', `ls ${folder}`)]).toEqual([undefined, 'a.txt\ndenied\nkept\nsrc']);
});

test("bring takes the conversation's own project, and says clearly when there is none", async () => {
  const { mcp, person } = await withProject();
  expect(await mcp.fails('env_switch', { target: 'local', bring: true })).toContain('It is in local already');
  expect(await mcp.fails('env_sync')).toContain('nothing to sync');
  await mcp.ok('env_switch', { target: 'local', cwd: `${person.home}/.ssh` });
  await mcp.ok('env_switch', BRING);
  expect(await mcp.output('ls')).toBe('a.txt\nsrc');

  const atHome = await newMcp({ person: { ...person, project: person.home } });
  expect(await atHome.fails('env_switch', BRING)).toMatch(
    /^\[local\] Cannot bring the project: .* is your home folder/,
  );
  const refusal = async (flags, options) => {
    const { code, stderr } = await person.envhop([...flags, '--bring'], options);
    return `${code} ${stderr}`;
  };
  for (const command of ['mcp', 'codex', 'claude']) {
    expect(await refusal([command])).toMatch(/^2 .*--bring needs --target/);
    expect(await refusal([command, '--target', 'local'])).toMatch(/^2 .*in local already/);
    expect(await refusal([command, '--target', 'ssh:h1'], { cwd: person.home })).toMatch(/^1 .*your home folder/);
  }
  const env = { ENVHOP_WORKER: '{"rules":{}}' };
  expect(await refusal(['mcp', '--target', 'ssh:h1'], { env })).toContain('A worker cannot use --bring');
});
