import { cpSync, existsSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { lab } from '../../lab/lab.js';
import { must, ROOT } from '../../lab/programs.js';
import { BOX, IN_BOX, WHERE } from '../support/hosts.js';
import { ALLOW_ALL, newWorld } from '../support/world.js';

/** A new repository with the checkout's files as they are now, so that packing cannot disturb the build under test. */
function copyOfCheckout(folder, options) {
  const files = must('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], { cwd: ROOT }).split(
    '\0',
  );
  for (const file of files.filter((name) => name && existsSync(join(ROOT, name)))) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    cpSync(join(ROOT, file), join(folder, file));
  }
  const commit =
    'git init -q && git add -A && git -c user.name=test -c user.email=test@example.invalid commit -qm copy';
  must('sh', ['-c', commit], { ...options, cwd: folder });
}

test.for(['npm pack', 'a git URL'])('installed from %s, it does the main job', { timeout: 400_000 }, async (route) => {
  const world = await newWorld();
  const [source, prefix] = [join(world.home, 'source'), join(world.home, 'prefix')];
  const npm = async (args, cwd) => {
    const { code, stdout, stderr } = await world.start(['npm', ...args], { cwd }).result;
    expect(code, stderr).toBe(0);
    return stdout.trim().split('\n').at(-1);
  };
  copyOfCheckout(source, { env: world.env });
  // Whoever packs has installed already.
  if (route === 'npm pack') symlinkSync(join(ROOT, 'node_modules'), join(source, 'node_modules'));
  const spec = route === 'npm pack' ? join(source, await npm(['pack'], source)) : `git+file://${source}`;
  await npm(['install', '--global', '--prefix', prefix, spec], world.home);
  rmSync(source, { recursive: true });

  // Only the tarball is sure to bring Codex along, so only there is the user's own taken away.
  const tools = join(world.home, 'tools');
  mkdirSync(tools);
  for (const name of ['ssh', 'node', ...(route === 'npm pack' ? [] : ['codex'])])
    must('ln', ['-s', `${lab.dir}/bin/${name}`, tools]);
  const env = { PATH: `${prefix}/bin:${tools}:/usr/bin:/bin` };
  const [id, place] = lab.dockerHost ? [IN_BOX.h2, BOX.h2] : ['ssh:h2', 'h2'];
  const script = async (agent) => {
    await agent.switch(id);
    expect(await agent.shell(WHERE)).toContain(`at:${place}`);
  };
  await world.codex([...ALLOW_ALL, '--unconfined', id, 'exec'], script, { env });
});
