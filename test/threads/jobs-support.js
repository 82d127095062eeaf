import { expect } from 'vitest';
import { envhopCall } from '../../lab/agent.js';
import { needs, newFolder, onHost } from '../support/hosts.js';
import { newMarker, sleepers } from '../support/jobs.js';
import { openTui } from '../support/tui.js';
import { ALLOW_ALL, newWorld } from '../support/world.js';

export const idIn = (result) => /, job (\w{8})/.exec(result)[1];
export const untilFile = (name) => `until [ -e ${name} ]; do sleep 0.1; done`;
export const jobsOf = (agent) => (input) => agent.call(envhopCall('env_jobs', input));

/** Quits the TUI with four commands running, keeps two, and resumes. One of those prints `bytes` once envhop has gone. */
export async function chooseAtExit(context, { runtime, bytes }) {
  needs(context, 'tmux');
  const world = await newWorld();
  const cwd = await newFolder('h1');
  const [lasting, kept, ended] = [newMarker(), newMarker(), newMarker()];
  const flags = [...ALLOW_ALL, '--runtime', runtime, '--unconfined', 'ssh:h1'];
  const tui = await openTui(world, flags);
  await tui.turn(async (agent) => {
    await agent.switch('ssh:h1', { cwd });
    await jobsOf(agent)({ cmd: `sleep ${lasting}; :`, wait_s: 0 });
    const printing = `${untilFile('go')}; head -c ${bytes} /dev/zero | tr '\\0' y; echo; echo printed; exit 4`;
    for (const cmd of [`echo up; sleep ${kept}; :`, printing, `sleep ${ended}; :`])
      await agent.shell(cmd, { yield_time_ms: 250 });
  });
  await expect.poll(() => [lasting, kept, ended].map(sleepers)).toEqual([1, 1, 1]);
  await tui.type('/quit');
  await tui.sees(new RegExp(`4 jobs are still running:\n +1 +.ssh:h1. sleep ${lasting}[^]*numbers to keep`));
  tui.press('2 3 9', 'Enter');
  await tui.sees(/9\nenvhop: Keep them running/);
  tui.press('2, 3', 'Enter');
  await tui.sees(/exited with 0/);
  expect([lasting, kept, ended].map(sleepers)).toEqual([0, 1, 0]);

  await onHost('h1', `touch ${cwd}/go`);
  await world.codex([...flags, 'exec', 'resume', tui.thread], async (agent) => {
    const told = agent.told.join('\n');
    expect(told).toContain(`\`sleep ${lasting}; :\`: exit 143`);
    const idOf = (pattern) => new RegExp(`(\\w{8}) in ssh:h1, \`${pattern}`).exec(told)[1];
    const jobs = jobsOf(agent);
    expect(await jobs({ job: idOf('until'), wait_s: 280 })).toMatch(/exit 4, job.*y\nprinted\n$/s);
    expect(await jobs({ job: idOf('echo up.*: running'), end: true })).toContain('exit 143');
  });
  expect(sleepers(kept)).toBe(0);
}
