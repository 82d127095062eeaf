import { test } from 'vitest';
import { needs } from '../support/hosts.js';
import { newTenant, stateOf } from './support.js';

test("from an agent's shell, leases obey grants and cannot be widened or forced", async (context) => {
  needs(context, 'docker');
  const { expect } = context;
  const person = newTenant(context, '[templates.data]\nimage = "busybox"\nmounts = ["/tmp:/data"]');
  // With no launcher to ask, the saved grants decide.
  const asAgent = { env: { ENVHOP_AGENT: `${person.home}/no-socket` } };
  async function refusal(...args) {
    const { code, stderr } = await person.envhop(args, asAgent);
    expect(code, stderr).toBe(1);
    return stderr;
  }
  const own = await person.lease();
  await person.must(['allow', 'ssh:h1']);
  expect(await refusal('new', 'ssh:h1', '--image', 'busybox')).toContain('allow --create');

  await person.must(['allow', '--create', 'ssh:h1']);
  expect(await refusal('new', 'ssh:h1', '--template', 'data')).toContain('has mounts or flags');
  expect(await refusal('new', 'ssh:h1', '--image', 'busybox', '--mount', '/tmp:/data')).toContain("lease's mounts");
  const id = await person.lease([], asAgent);
  expect(await person.listed(asAgent)).toMatchObject([{ id, createdBy: 'agent' }]);

  expect(await refusal('rm', own)).toContain('Only the person');
  expect(await refusal('rm', '--force', id)).toContain('Only the person');
  await person.must(['rm', id], asAgent);
  expect([await stateOf(own), await stateOf(id)]).toEqual(['running', '']);
});
