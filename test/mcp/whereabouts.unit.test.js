import { expect, test } from 'vitest';
import { parseTarget } from '../../src/hops/target.ts';
import { whereabouts } from '../../src/mcp/stand-ins/whereabouts.ts';

test('the notes on the starting target go to each thread that is there, and to no other', () => {
  const placeIn = (id) => ({ target: parseTarget(id), cwd: '/srv', identity: '' });
  const service = { threads: { start: placeIn('ssh:one') }, startNotes: ['Its login script failed.'] };
  expect(whereabouts(service, { place: placeIn('ssh:one') })).toContain('Its login script failed.');
  expect(whereabouts(service, { place: placeIn('ssh:two') })).not.toContain('login script');
});
