import { expect, test } from 'vitest';
import { newUser } from '../../lab/lab.js';
import { LOCAL } from '../../src/hops/target.ts';
import { Clone } from '../../src/machine/clones.ts';
import { Machines } from '../../src/machine/machines.ts';
import { parseRules } from '../../src/workers/formats/rules.ts';
import { pushRulesOf } from '../../src/workers/guard/pre-push.ts';
import { newPerson } from '../support/world.js';
import { newRepository, writeFiles } from './repository.js';

const OWN = 'claude/app-1-login';

test('the command allows in silence, and denies on both streams, a crash included', async () => {
  const person = newPerson();
  newRepository(person).git('switch', '-c', OWN);
  const guard = (command, env) => {
    const input = command && JSON.stringify({ tool_name: 'Bash', tool_input: { command }, cwd: person.project });
    return person.envhop(['guard'], { input, env });
  };
  expect(await guard('git push origin HEAD')).toMatchObject({ code: 0, stdout: '', stderr: '' });
  const { code, stdout, stderr } = await guard('git push -f');
  expect(code).toBe(2);
  expect(JSON.parse(stdout).hookSpecificOutput).toEqual({
    hookEventName: 'PreToolUse',
    permissionDecision: 'deny',
    permissionDecisionReason: stderr.trim(),
  });
  expect(await guard('')).toMatchObject({ code: 2, stderr: expect.stringContaining('is not JSON') });
  expect(await guard('ls', { ENVHOP_WORKER: '{' })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('the guard failed'),
  });
  expect((await guard('envhop land --brief b', { CR_PROFILE: 'api' })).code).toBe(2);
  expect((await guard('envhop land --brief b')).code).toBe(0);
});

const HOOKS = {
  'envhop guard --git-pre-push': (project) =>
    writeFiles(project, { '.git/hooks/pre-push': '#!/bin/sh\nexec envhop guard --git-pre-push "$@"\n' }),
  async "a target's script"(project) {
    const machines = new Machines({ connectSeconds: 30, mayPrompt: false });
    await new Clone(machines.to(LOCAL), project).guardPushes(pushRulesOf(parseRules(undefined)));
    await machines.close();
  },
};

test.for(Object.keys(HOOKS))('as a pre-push hook, %s stops what git is really about to send', async (hook) => {
  const other = newUser();
  const { git, commit, atOrigin } = newRepository(other);
  await HOOKS[hook](other.project);
  commit({ a: '1' });
  expect(() => git('push', 'origin', 'main')).toThrow('guard: denied');
  git('switch', '-c', OWN);
  git('push', 'origin', 'HEAD');
  const pushed = commit({ a: '2' });
  git('push', 'origin', 'HEAD');
  git('tag', 'v1');
  git('commit', '--amend', '-m', 'Rewritten');
  expect(() => git('push', '-f', 'origin', 'HEAD')).toThrow('forced push');
  expect(() => git('push', 'origin', 'v1')).toThrow('a tag');
  expect(() => git('push', 'origin', `:${OWN}`)).toThrow('deletes a branch');
  expect(() => git('push', 'origin', 'HEAD:claude/other')).toThrow('current branch');
  expect(atOrigin('for-each-ref', '--format=%(refname:short)')).toBe(`${OWN}\nmain`);
  expect(atOrigin('rev-parse', OWN)).toBe(pushed);
});
