// The same work under both runtimes. Codex's own is the reference.
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { addFile, PLAIN_MODEL } from '../../lab/agent.js';
import { PINNED_VERSION } from '../../src/agents/codex/install/pinned.ts';
import { findCodexes } from '../../src/agents/codex/launch/binary.ts';
import { Packages } from '../../src/agents/codex/runtime/packages.ts';
import { Provisioner } from '../../src/agents/codex/runtime/provisioner.ts';
import { Starter } from '../../src/agents/codex/runtime/starter.ts';
import { parseTarget } from '../../src/hops/target.ts';
import { Reconnector } from '../../src/machine/reconnector.ts';
import { machinesOf } from '../support/hop-checks.js';
import { IN_BOX, needs, newFolder, onHost, unique } from '../support/hosts.js';
import { PIXEL } from '../support/pixel.js';
import { FULL_ACCESS, newPerson, newWorld } from '../support/world.js';

const RUNTIMES = ['codex', 'shell'];

const TREE = `mkdir -p d/e/f d/.hidden empty; printf 'h\\000i' >'a b#é%'; echo x >d/x; echo y >d/e/f/y; echo z >d/.hidden/z
ln -s 'a b#é%' link; ln -s d dirlink; ln -s gone dangling; ln -s loop loop`;

function fileRequests(url) {
  const paths = ['a b#é%', 'd', 'link', 'dirlink', 'dirlink/x', 'dangling', 'missing', 'missing/deeper', 'loop'].map(
    url,
  );
  const on = (method, names, more) => names.map((name) => [method, { path: url(name), ...more }]);
  const dataBase64 = Buffer.from([0, 255, 13, 10, 37, 92]).toString('base64');
  const walk = {
    maxDepth: 1,
    maxDirectories: 99,
    maxEntries: 99,
    followDirectorySymlinks: true,
    pruneHiddenDirectories: true,
  };
  return [
    ...['fs/getMetadata', 'fs/readFile', 'fs/canonicalize'].flatMap((method) =>
      paths.map((path) => [method, { path }]),
    ),
    ['fs/getMetadataBatch', { paths }],
    ...[walk, { ...walk, maxDepth: 6, pruneHiddenDirectories: false }].flatMap((options) =>
      on('fs/walk', ['d', 'missing'], { options }),
    ),
    ...on('fs/readFile', ['link', 'dirlink/x', 'd/x'], { followSymlinks: false }),
    ...on('fs/writeFile', ['new', 'link', 'missing/new', 'dangling'], { dataBase64 }),
    ...on('fs/writeFile', ['d/x'], { dataBase64: '' }),
    ...on('fs/createDirectory', ['m/n', 'd'], { recursive: true }),
    ...on('fs/remove', ['missing', 'dirlink', 'empty', 'd', 'd/e/f/y'], { recursive: false, force: false }),
    ...on('fs/readFile', ['new', 'a b#é%', 'gone', 'd/x', 'd/e/f/y']),
    ...on('fs/getMetadata', ['link', 'm/n', 'dirlink', 'empty', 'd']),
    ['no/such', {}],
  ];
}

/** Times and a folder's size mean nothing to Codex, and the shell runtime gives none. */
const comparable = (key, value) => {
  if (/AtMs$|^message$/.test(key)) return undefined;
  if (key === 'entries') return value.toSorted((a, b) => a.path.localeCompare(b.path));
  return value?.isDirectory ? { ...value, size: 0 } : value;
};

test.for(['ssh:h1', IN_BOX.h1])('in %s, both answer each file request alike', async (id, context) => {
  if (id !== 'ssh:h1') needs(context, 'docker');
  const machines = machinesOf(newPerson());
  const [machine, version] = [machines.to(parseTarget(id)), PINNED_VERSION];
  const reconnector = new Reconnector(machines, machine, (await machine.open()).identity);
  const provisioner = new Provisioner(machines, new Packages(version, findCodexes()[0].packageFolder));
  onTestFinished(() => reconnector.stop());
  const answers = [];
  for (const kind of RUNTIMES) {
    const { runtime } = await new Starter(() => kind, provisioner, version).start(reconnector, {}, () => {});
    const root = join('/tmp', unique('tree'));
    await machine.run(['sh', '-c', `mkdir ${root}; cd ${root}; ${TREE}`]);
    const lines = [];
    for (const [method, params] of fileRequests((name) => `file://${root}/${encodeURI(name).replace('#', '%23')}`)) {
      const answer = await runtime.request(method, { ...params, sandbox: null }).catch(({ code }) => ({ code }));
      lines.push(JSON.parse(JSON.stringify([method, params.path, answer], comparable).replaceAll(root, '')));
    }
    answers.push(lines);
    await runtime.stop();
  }
  expect(answers[1]).toEqual(answers[0]);
  expect(answers[0]).toContainEqual(['fs/readFile', 'file:///new', { dataBase64: 'AP8NCiVc' }]);
});

const patch = (...lines) => ['*** Begin Patch', ...lines, '*** End Patch'].join('\n');

async function tour(agent) {
  const untilEnd = async (started, keys) => {
    const session = Number(/session ID (\d+)/.exec(started)[1]);
    let said = await agent.type(session, keys);
    while (!said.includes('exited with code')) said += await agent.type(session, '');
    return said;
  };
  const start = (cmd, tty) => agent.shell(cmd, { tty, yield_time_ms: 1000 });
  return {
    instructions: ['Always say please', 'tidy-up'].map((words) => JSON.stringify(agent.body).includes(words)),
    streams: await agent.shell('echo out; sleep .2; echo err >&2; exit 3'),
    signal: await agent.shell('kill -9 $$'),
    stdin: await agent.shell('cat; [ -t 1 ] || echo no terminal', { login: false }),
    variables: await agent.shell('echo $TERM $PAGER $LAB_HOST ${CODEX_THREAD_ID:+thread} "[$CODEX_HOME]"; pwd'),
    text: await agent.shell(`cat <<'E'\n' $x \\ 日本\nE`),
    long: await agent.shell('seq 400000'),
    folder: await agent.shell('pwd', { workdir: '.agents' }),
    noFolder: /exit|exec_command failed/.exec(await agent.shell('pwd', { workdir: 'gone' }))[0],
    terminal: (await untilEnd(await start('read a; stty size; echo "got $a"', true), 'hi\n'))
      .match(/24 80|got hi|code \d+/g)
      .sort(),
    interrupted: /code \d+/.exec(await untilEnd(await start('sleep 600', false), '\x03'))[0],
    added: await agent.patch(addFile('new/a b.txt', 'one\ntwo')),
    moved: await agent.patch(patch('*** Update File: new/a b.txt', '*** Move to: c.txt', '@@', '-one', '+uno')),
    missed: await agent.patch(patch('*** Update File: c.txt', '@@', '-absent', '+x')),
    deleted: await agent.patch(patch('*** Delete File: AGENTS.md')),
    typed: await agent.shell(`apply_patch <<'E'\n${addFile('typed.txt', 'x')}\nE`),
    files: await agent.shell('grep -r . c.txt new typed.txt; ls'),
    image: await agent.image('i.png'),
    noImage: (await agent.image('gone.png')).replace(/`: .*/, ''),
  };
}

test("Codex's model gets the same results from both", async () => {
  const results = [];
  for (const runtime of RUNTIMES) {
    const [world, cwd] = [await newWorld({ top: FULL_ACCESS, model: PLAIN_MODEL }), await newFolder('h1')];
    const skill = String.raw`printf -- '---\nname: tidy-up\ndescription: Tidies.\n---\n' >.agents/skills/t/SKILL.md`;
    await onHost(
      'h1',
      `cd ${cwd}; mkdir -p .agents/skills/t; ${skill}; echo Always say please >AGENTS.md; echo ${PIXEL} | base64 -d >i.png`,
    );
    await world.codex(['--runtime', runtime, '--target', 'ssh:h1', '--target-cwd', cwd, 'exec'], async (agent) => {
      expect(await agent.status()).toContain(`Runtime: ${runtime}`);
      const text = JSON.stringify(await tour(agent)).replaceAll(cwd, 'CWD');
      results.push(JSON.parse(text.replace(/(Chunk ID|Wall time): [^\\]*/g, '')));
    });
  }
  expect(results[1]).toEqual(results[0]);
  expect(results[0]).toMatchObject({ instructions: [true, true], files: expect.stringContaining('c.txt:uno') });
});
