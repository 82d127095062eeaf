// Changes in a real container, which has only BusyBox.
import { beforeEach, expect, test } from 'vitest';
import { inContainer, needs, newContainer, onHost } from '../support/hosts.js';
import { newMcp } from '../support/mcp.js';

beforeEach((context) => needs(context, 'docker'));

test('a patch that a restart splits is finished at the next call, which says so', async () => {
  const name = await newContainer('h1', '--workdir /work');
  const mcp = await newMcp();
  await mcp.ok('env_switch', { target: `ssh:h1>docker:${name}` });
  await mcp.run('for n in $(seq 100 399); do echo old >f$n; done');
  const updates = Array.from({ length: 300 }, (_, n) => `*** Update File: f${100 + n}\n-old\n+new\n`);
  const freeze = 'touch /ready; until read -r line <f100 && [ $line = new ]; do :; done; kill -STOP -1';
  const frozen = inContainer('h1', name, `${freeze}; cat f* | uniq`);
  await inContainer('h1', name, 'until [ -e /ready ]; do sleep 0.02; done');
  const patching = mcp.fails('apply_patch', { patch: `*** Begin Patch\n${updates.join('')}*** End Patch` });
  expect(await frozen).toBe('new\nold');
  await onHost('h1', `docker restart -t 0 ${name}`);
  expect(await patching).toMatch(/Lost the link/);

  const said = await mcp.run('cat f* | uniq; ls -A | wc -l');
  expect(said).toContain('new\n300\n');
  expect(said).toContain('An interrupted change to /work/f100 and 299 more has now been finished.');
});

test("an edit of a large file does not take the container's memory", async () => {
  const name = await newContainer('h1', '--workdir /work');
  const mcp = await newMcp();
  await mcp.ok('env_switch', { target: `ssh:h1>docker:${name}` });
  await mcp.run(`{ yes "it's 50% done" | head -c 20000000; echo last; } >large`);
  // Each `docker exec` begins as the engine's own runc, which takes 10 MB whatever it is to run.
  const peaks = `cat /proc/[0-9]*/status | awk "/^Name:/ { own = !/runc/ } own && /^VmHWM/"`;
  const watch = `touch /ready; until [ -e /done ]; do ${peaks}; sleep 0.02; done 2>/dev/null`;
  const peak = inContainer('h1', name, `{ ${watch}; } | tr -dc "0-9\\n" | sort -n | tail -n 1`);
  await inContainer('h1', name, 'until [ -e /ready ]; do sleep 0.02; done');
  await mcp.ok('edit_file', { path: 'large', old_string: 'last', new_string: 'final' });
  expect(await mcp.output('touch /done; tail -c 6 large')).toBe('final');
  expect(Number(await peak)).toBeGreaterThan(0);
  expect(Number(await peak)).toBeLessThan(10_000);
});
