// scp and sftp. BusyBox has no SFTP server, so there envhop is one.
import { randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { inContainer, needs, newContainer, newFolder } from '../support/hosts.js';
import { newSshPerson } from './support.js';

const FILES = {
  empty: Buffer.alloc(0),
  "-odd 'name' $(x) é\n2": Buffer.from('-100% \\n text\n'),
  'deep/small.bin': randomBytes(50_000),
  'deep/large.bin': randomBytes(3_000_001),
};

function makeTree(project) {
  mkdirSync(join(project, 'tree/deep'), { recursive: true });
  for (const [name, bytes] of Object.entries(FILES)) {
    writeFileSync(join(project, 'tree', name), bytes, { mode: name.endsWith('.bin') ? 0o444 : 0o750 });
    utimesSync(join(project, 'tree', name), 1e9, 1.2e9);
  }
}

async function inNewContainer(context, options) {
  needs(context, 'docker');
  const container = await newContainer('h1', options, context);
  const person = newSshPerson({ gpu: `ssh:h1>docker:${container}` }, context);
  return { ...person, there: (command) => inContainer('h1', container, command) };
}

async function copyTreeThereAndBack({ shell, project, context }, folder) {
  makeTree(project);
  const result = await shell(`scp -rp tree gpu.envhop:${folder} && scp -rp gpu.envhop:${folder}/tree back`);
  context.expect(result).toMatchObject({ code: 0, stderr: '' });
  const facts = (path) => ({
    mode: statSync(path).mode,
    mtime: statSync(path).mtimeMs,
    hex: readFileSync(path, 'hex'),
  });
  for (const name of Object.keys(FILES))
    context.expect(facts(join(project, 'back', name)), name).toEqual(facts(join(project, 'tree', name)));
}

describe.concurrent('files', () => {
  test("scp copies a tree to a host and back, with the host's own SFTP server", async (context) => {
    const person = newSshPerson({ gpu: 'ssh:h1' }, context);
    await copyTreeThereAndBack(person, await newFolder('h1'));
    context.expect(await person.log()).toMatchObject(Array(2).fill({ action: 'copy', result: 'exit 0' }));
  });

  test('scp does the same for an ordinary account in BusyBox, and says what it cannot do', async (context) => {
    const { expect } = context;
    const person = await inNewContainer(context, '--user 1000 --tmpfs /work --tmpfs /small:size=100k');
    await copyTreeThereAndBack(person, '/work');
    const failure = async (words) => (await person.shell(`scp ${words}; echo "exit $?" >&2`)).stderr;
    expect(await failure('gpu.envhop:/work/missing .')).toMatch(/No such file.*exit 1/s);
    expect(await failure('tree/empty gpu.envhop:/etc/')).toMatch(/Permission denied.*exit 1/s);
    expect(await failure('tree/deep/large.bin gpu.envhop:/small/')).toMatch(/No space left.*Failure.*exit 1/s);
    // Else a later `reput` would go on after a hole.
    expect(await person.there('stat -c %s /small/large.bin')).toBe('102400');
  });

  test('a download that is cut short leaves no reader in the container', async (context) => {
    const { connect, there } = await inNewContainer(context, '--init');
    await there('truncate -s 1024G /endless');
    const sftp = await (await connect('gpu.envhop')).sftp();
    const download = sftp.createReadStream('/endless').on('error', () => {});
    for await (const _ of download) if (download.bytesRead > 1e6) break;
    await context.expect.poll(() => there('ps -o args')).not.toMatch(/^cat$/m);
  });

  test("sftp's commands work in BusyBox, from the home folder", async (context) => {
    const { start, project, there } = await inNewContainer(context);
    const whole = randomBytes(700_000);
    writeFileSync(join(project, 'whole'), whole);
    for (const name of ['part', 'got']) writeFileSync(join(project, name), whole.subarray(0, 300_001));
    writeFileSync(join(project, 'short'), 'short\n');
    const commands = `pwd
      mkdir made
      cd made
      put part file
      reput whole file
      reget file got
      put whole other
      put short other
      rename other moved
      ln -s moved link
      chmod 640 moved
      chown 12 moved
      ls -l
      get link followed
      rm file
      mkdir gone
      rmdir gone`;
    const { stdout, stderr, code } = await start(['sftp', '-b', '-', 'gpu.envhop'], { input: commands }).result;
    context.expect({ stderr, code }).toEqual({ stderr: '', code: 0 });
    context.expect(stdout).toContain('Remote working directory: /root\n');
    context.expect(stdout).toMatch(/^-rw-r----- +1 12 +0 +6 \w{3} [ \d]\d \d\d:\d\d moved$/m);
    context.expect(readFileSync(join(project, 'got')).equals(whole)).toBe(true);
    context.expect(readFileSync(join(project, 'followed'), 'utf8')).toBe('short\n');
    context.expect(await there('cd /root/made && ls && readlink link')).toBe('link\nmoved\nmoved');
  });
});
