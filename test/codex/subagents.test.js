import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { FLAGS, scriptScenario } from '../../demo/subagents.js';
import { addFile, CODE_MODEL, functionCall, PLAIN_MODEL } from '../../lab/agent.js';
import { lab } from '../../lab/lab.js';
import { needs, newFolder, onHost, WHERE } from '../support/hosts.js';
import { FULL_ACCESS, newWorld } from '../support/world.js';

describe.each([CODE_MODEL, PLAIN_MODEL])('with %s', (model) => {
  test('under workspace-write, two subagents work in containers on two hosts while the main thread stays local', async (context) => {
    needs(context, 'docker');
    const world = await newWorld({ model });
    const results = { h1: [], h2: [], main: [] };
    const prompt = scriptScenario(world.model, (who, _, result) => results[who].push(result));
    const { code, stderr } = await world.envhop(['codex', ...FLAGS, prompt]);
    expect(code, stderr).toBe(0);
    expect(results.main).toEqual([expect.stringContaining('running on this machine')]);
    for (const host of Object.keys(lab.hosts)) {
      const [, container] = /60x60 on (\S+): checksum 1037400/.exec(results[host].at(-1)) ?? [];
      expect(container, results[host].join('\n')).toContain(`matmul-${host}`);
      expect(await onHost(host, `docker exec ${container} ls /tmp/matmul.awk; docker rm -f ${container}`)).toContain(
        'matmul.awk',
      );
    }
    expect(existsSync(join(world.project, 'matmul.awk'))).toBe(false);
  });

  test("a subagent starts in its parent's target and folder, and stays when the parent leaves", async () => {
    const world = await newWorld({ model, top: FULL_ACCESS });
    const folder = await newFolder('h1');
    await world.exec(async (parent) => {
      await parent.switch('ssh:h1', { cwd: folder });
      let parentLeft;
      const left = new Promise((resolve) => {
        parentLeft = resolve;
      });
      const { finished } = await world.spawn(parent, 'child', async (child) => {
        expect(child.told.join('\n')).toContain(`run in ssh:h1, in the folder ${folder}`);
        await left;
        expect(await child.shell(`${WHERE}; pwd`)).toContain(`at:h1\n${folder}`);
        await child.switch('local');
        expect(await child.shell(`${WHERE}; pwd`, child.usesCells ? { environment_id: 'local' } : {})).toContain(
          `at:local\n${world.project}`,
        );
      });
      await parent.switch('ssh:h2');
      parentLeft();
      await finished;
      expect(await parent.shell(WHERE)).toContain('at:h2');
    });
  });
});

test('a subagent that must name its environment is told how, and can name no other', async () => {
  const world = await newWorld({ top: FULL_ACCESS });
  const folder = await newFolder('h2');
  await world.exec(async (parent) => {
    const { finished } = await world.spawn(parent, 'child', async (child) => {
      await child.switch('ssh:h1');
      const told = await child.switch('ssh:h2');
      expect(told).toContain('pass environment_id: "ssh:h2" to every exec_command and view_image');
      expect(told).toContain('"*** Environment ID: ssh:h2" the second line of every patch');
      expect(await child.shell(`${WHERE}; touch ran`)).not.toContain('at:');
      for (const environment_id of ['local', 'ssh:h1']) {
        const refusal = new RegExp(`Nothing ran.* To work in ${environment_id}, call env_switch first`);
        expect(await child.shell(`${WHERE}; touch ran`, { environment_id })).toMatch(refusal);
        expect(await child.patch(addFile('patched', 'x', environment_id))).toMatch(refusal);
        expect(await child.image('x.png', { environment_id })).toMatch(refusal);
      }
      expect(await child.switch('ssh:h2', { cwd: folder })).toContain(`Pass workdir: "${folder}"`);
      expect(await child.shell(`${WHERE}; pwd`, { environment_id: 'ssh:h2', workdir: folder })).toContain(
        `at:h2\n${folder}`,
      );
    });
    await finished;
  });
  expect((await world.shell('ls')).stdout).toBe('');
});

test('a subagent that is woken after a restart is back in its target, and never runs locally', async () => {
  const world = await newWorld({ top: FULL_ACCESS });
  const first = await world.exec(async (parent) => {
    await (await world.spawn(parent, 'child', (child) => child.switch('ssh:h2'))).finished;
    await parent.call(functionCall('wait_agent', { timeout_ms: 10_000 }, 'collaboration'));
  });
  await world.resume(first, async (parent) => {
    const { prompt, finished } = world.model.turn(async (child) => {
      const refusal = await child.shell(WHERE);
      expect(refusal).toContain('Nothing ran');
      expect(refusal).toContain('pass environment_id: "ssh:h2"');
      expect(await child.shell(WHERE, { environment_id: 'ssh:h2' })).toContain('at:h2');
    });
    await parent.call(functionCall('followup_task', { target: 'child', message: prompt }, 'collaboration'));
    await finished;
  });
});
