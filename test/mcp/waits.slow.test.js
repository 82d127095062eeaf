// Limits that only real time or real numbers reach.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { which } from '../../lab/programs.js';
import { newMarker, sleepers } from '../support/jobs.js';
import { newMcp, sessionOf } from '../support/mcp.js';
import { writeSettings } from '../support/settings.js';
import { newPerson } from '../support/world.js';

/** A server whose `local` target has this shell and these files in its home. */
async function withStartUp(context, shell, files) {
  const person = newPerson(context);
  for (const [name, text] of Object.entries(files)) writeFileSync(join(person.env.HOME, name), text);
  const env = { ...person.env, SHELL: which(shell) };
  return newMcp({ flags: ['--allow', 'local'], person: { ...person, env } }, context);
}

test.concurrent('a long wait returns before the official client gives up', async (context) => {
  const mcp = await withStartUp(context, 'bash', {});
  const first = await mcp.run('sleep 62; echo done', { detach: true, yield_time_ms: 300_000 }, { timeout: undefined });
  const rest = await mcp.ok('write_stdin', { session_id: sessionOf(first), yield_time_ms: 50_000 });
  context.expect(rest).toBe('[local] exit 0\ndone\n');
});

test.concurrent('one of several targets that hangs is given up before the client gives up on all', async (context) => {
  const [person, marker] = [newPerson(context), newMarker()];
  writeSettings(person, `[targets."ssh:h2"]\nsetup = "sleep ${marker}"`);
  const mcp = await newMcp({ person }, context);
  await mcp.run('true', { environment_id: 'ssh:h1' });
  const result = await mcp.run('echo done', { environment_id: ['ssh:h2', 'ssh:h1'] });
  context.expect(result).toMatch(/^\[ssh:h2\] It did not answer in time.*\n\[ssh:h1\] exit 0\ndone$/);
  await context.expect.poll(() => sleepers(marker)).toBe(0);
});

test.concurrent('slow start-up files are waited for', async (context) => {
  const mcp = await withStartUp(context, 'bash', { '.profile': 'sleep 12; export SLOW=yes' });
  context.expect(await mcp.output('echo $SLOW')).toBe('yes');
});

test.concurrent('files that take too long are named, and serve commands once they finish', async (context) => {
  const { expect } = context;
  const files = {
    '.profile': 'export EARLY=yes',
    '.bashrc': 'until [ -e ~/go ]; do sleep 1; done; late() { echo late; }',
  };
  const mcp = await withStartUp(context, 'bash', files);
  expect(await mcp.run('echo $EARLY; late')).toMatch(/exit 127\n\[.*did not finish within 20 s.*\]\nyes\n/);
  await mcp.run('touch ~/go');
  await expect.poll(() => mcp.output('late')).toBe('late');
});

test('no more than a thousand commands run, and a clean exit ends them all', { timeout: 300_000 }, async (context) => {
  const { expect } = context;
  const mcp = await withStartUp(context, 'sh', {});
  const marker = newMarker();
  const start = () => mcp.call('exec_command', { cmd: `exec sleep ${marker}`, yield_time_ms: 0 });
  const results = await Promise.all(Array.from({ length: 1010 }, start));
  expect(results.filter(({ isError }) => isError).map(({ text }) => /which is the limit/.test(text))).toEqual(
    Array(10).fill(true),
  );
  await expect.poll(() => sleepers(marker)).toBe(1000);
  await mcp.close();
  await expect.poll(() => sleepers(marker), { interval: 1000 }).toBe(0);
});
