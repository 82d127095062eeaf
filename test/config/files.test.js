import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sshHosts } from '../../src/config/ssh-hosts.ts';
import { newPerson } from '../support/world.js';

test('ssh hosts are read through Include, as people type them, without wildcards or loops', () => {
  const folder = join(newPerson().home, '.ssh');
  mkdirSync(join(folder, 'conf.d'));
  writeFileSync(
    join(folder, 'config'),
    '\ufeffHOST a "b" *.corp !c # note\r\n\r\n  include conf.d/*.conf missing\r\nHost=d\r\n',
  );
  writeFileSync(join(folder, 'conf.d/x.conf'), 'Include config\nMatch all\n User x\nhost\te\n');
  writeFileSync(join(folder, 'conf.d/x.bak'), 'Host old\n');
  expect(sshHosts(folder)).toEqual(['a', 'b', 'd', 'e']);
});

test.for([
  ['connect_timeout = "5"', 'a whole number of seconds from 1 to 600, without quotes'],
  ['completion_timeout = 0', 'completion_timeout must be a whole number of seconds'],
  ['Connect_Timeout = 5', 'unknown setting "Connect_Timeout"'],
  ['\nconnect_timeout: 5', 'line 2'],
  ['version = 2', 'update envhop'],
  [Buffer.from('\ufeffconnect_timeout = 5', 'utf16le'), 'Save it as UTF-8'],
])('settings that read %j are refused with the cause', async ([content, cause]) => {
  const { env, envhop } = newPerson();
  mkdirSync(env.ENVHOP_HOME);
  writeFileSync(join(env.ENVHOP_HOME, 'config.toml'), content);
  expect((await envhop(['exec', 'local', '--', 'true'])).stderr).toContain(cause);
});

test('grants made at the same time all land, in a private file with a version', async () => {
  const { env, envhop } = newPerson();
  const patterns = [1, 2, 3, 4, 5, 6].map((n) => `ssh:host${n}`);
  await Promise.all(patterns.map((pattern) => envhop(['allow', pattern])));
  const file = join(env.ENVHOP_HOME, 'grants.json');
  const { version, grants } = JSON.parse(readFileSync(file, 'utf8'));
  expect([version, grants.map((grant) => grant.pattern).sort()]).toEqual([1, patterns]);
  expect([statSync(env.ENVHOP_HOME).mode & 0o777, statSync(file).mode & 0o777]).toEqual([0o700, 0o600]);
});

test('a damaged grants file is reported and kept', async () => {
  const { env, envhop } = newPerson();
  const file = join(env.ENVHOP_HOME, 'grants.json');
  mkdirSync(env.ENVHOP_HOME);
  writeFileSync(file, '{"version":1,"grants":[');
  expect(await envhop(['allow', 'ssh:a'])).toMatchObject({ code: 1, stderr: expect.stringContaining('is damaged') });
  expect(readFileSync(file, 'utf8')).toBe('{"version":1,"grants":[');
});
