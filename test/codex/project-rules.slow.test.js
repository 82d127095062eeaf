import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { newFolder, onHost } from '../support/hosts.js';
import { FULL_ACCESS, newWorld } from '../support/world.js';
import { idIn, jobsOf, untilFile } from '../threads/jobs-support.js';

const RESTATED = '<INSTRUCTIONS>\nUse tabs.\n\nKeep it short.\n</INSTRUCTIONS>';

test("the local AGENTS.md is restated where a target's folder has none, also after a resume and a compaction", async () => {
  const world = await newWorld({ top: FULL_ACCESS });
  const inner = join(world.project, 'inner');
  await world.shell('git init -q');
  mkdirSync(inner);
  writeFileSync(join(world.project, 'AGENTS.md'), 'Use tabs.\n');
  writeFileSync(join(inner, 'AGENTS.md'), 'Overridden.\n');
  writeFileSync(join(inner, 'AGENTS.override.md'), 'Keep it short.\n');
  const [bare, ruled] = [await newFolder('h1'), await newFolder('h1')];
  await onHost('h1', `cd ${ruled}; mkdir .git below; echo Theirs. >AGENTS.md`);
  const restatements = (agent) => agent.told.filter((text) => text.includes(RESTATED)).length;
  const run = (script, ...more) => world.codex(['--allow', 'ssh:h1', 'exec', ...more], script, { cwd: inner });

  let job;
  const { thread } = await run(async (agent) => {
    expect(await agent.switch('ssh:h1', { cwd: `${ruled}/below` })).not.toContain('AGENTS.md');
    expect(await agent.switch('local')).not.toContain('AGENTS.md');
    expect(await agent.switch('ssh:h1', { cwd: bare })).toContain(RESTATED);
    expect(restatements(agent)).toBe(0);
    job = idIn(await jobsOf(agent)({ cmd: `echo waiting; ${untilFile('never')}`, until: 'waiting' }));
  });
  await run(async (agent) => expect(restatements(agent)).toBe(1), 'resume', thread);
  world.configure({ top: `${FULL_ACCESS}\nmodel_auto_compact_token_limit = 1` });
  const afterCompaction = async (agent) => {
    await agent.shell('true');
    expect(JSON.stringify(agent.body.input)).toContain('Summary of the work so far.');
    expect(restatements(agent)).toBe(1);
    // The note from the resume went into the summary, and this is a new one.
    const aboutJob = agent.told.filter((text) => text.includes(job));
    expect(aboutJob).toEqual([expect.stringContaining('running. Last line: "waiting"')]);
    await jobsOf(agent)({ job, end: true });
  };
  await run(afterCompaction, 'resume', thread);
  expect(await onHost('h1', `ls -A ${bare}`)).toBe('');

  world.configure({ trust: 'untrusted' });
  await run(async (agent) => expect(await agent.switch('ssh:h1', { cwd: bare })).not.toContain('AGENTS.md'));
});
