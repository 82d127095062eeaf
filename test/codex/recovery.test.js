// What may happen in a target to Codex's own runtime, which is the real one here.
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { needs, newBareHost, newContainer, newFolder, newWire, onHost, SHARED_CACHE } from '../support/hosts.js';
import { removeWhileInUse } from '../support/jobs.js';
import { openRuntime } from '../support/runtime.js';

const waitFor = (file) => `until [ -e ${file} ]; do sleep .1; done`;

/** The command that does to this runtime what emptying /tmp would, and spares the other tests' files there. */
function removeSpool({ connection }) {
  const spool = dirname(connection.runtime.pipe.job.folder);
  expect(spool).toMatch(/^\/[\w./-]+\/envhop-jobs\d+-\w+$/);
  return removeWhileInUse(spool);
}

test('when its spool is removed, commands that run go on, and later ones outlive a lost link again', async () => {
  const [work, wire] = [await newFolder('h1'), await newWire('h1')];
  const { remote, run, start } = await openRuntime('codex', wire.id);
  const earlier = await start(`echo $PPID >${work}/server; echo one; ${waitFor(`${work}/a`)}; seq 300000 | tail -n 1`);
  expect(await run(`${removeSpool(remote)}; echo emptied`)).toEqual({ exit: 0, output: 'emptied\n' });
  const later = await start(`touch ${work}/a; ${waitFor(`${work}/b`)}; echo two`);
  expect(await earlier.result).toEqual({ exit: 0, output: 'one\n300000\n' });
  await expect.poll(() => onHost('h1', `ps -o stat= -p $(cat ${work}/server) || :`)).toMatch(/^Z?$/);

  wire.cut();
  await onHost('h1', `touch ${work}/b`);
  expect(await later.result).toEqual({ exit: 0, output: 'two\n' });
  await onHost('h1', removeSpool(remote));
  expect(await run(`echo once >>${work}/ran; cat ${work}/ran`)).toEqual({ exit: 0, output: 'once\n' });
});

test('a command whose files and link are both gone is reported as unknown, and the next one runs', async () => {
  const [work, wire] = [await newFolder('h1'), await newWire('h1')];
  const { remote, run, start } = await openRuntime('codex', wire.id);
  const command = await start(`${waitFor(`${work}/a`)}; seq 300000; touch ${work}/b`);
  await onHost('h1', removeSpool(remote));
  wire.cut();
  expect(await command.result).toEqual({ lost: expect.stringContaining('cannot be followed') });
  await onHost('h1', `touch ${work}/a; ${waitFor(`${work}/b`)}`);
  expect(await run('echo next')).toEqual({ exit: 0, output: 'next\n' });
});

test('when the cache is removed, the next command has the sandbox and rg again', async () => {
  const host = await newBareHost();
  const { run } = await openRuntime('codex', host.id);
  await onHost('h1', `rm -rf ${host.root}`);
  const { output } = await run('rg --version; touch a', { sandboxed: true });
  expect(output).toMatch(/^ripgrep.*Read-only file system/s);
});

test('no output is lost while no process can be started', async (context) => {
  needs(context, 'docker');
  const name = await newContainer('h1', SHARED_CACHE);
  const { start, run } = await openRuntime('codex', `docker:${name}`);
  // `read` waits without a fork.
  const loop = 'mkfifo /idle; i=0; while [ $i -lt 60 ]; do i=$((i + 1)); echo $i; read -t 0.1 <>/idle; done; exit 7';
  const command = await start(loop);
  await expect.poll(() => command.output).toContain('3\n');
  await onHost('h1', `docker update --pids-limit 1 ${name}; sleep 3; docker update --pids-limit 999 ${name}`);
  const output = Array.from({ length: 60 }, (_, index) => `${index + 1}\n`).join('');
  expect(await command.result).toEqual({ exit: 7, output });
  expect(await run('echo next')).toEqual({ exit: 0, output: 'next\n' });
});
