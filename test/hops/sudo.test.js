import { expect, test } from 'vitest';
import { checkHop, listed, refusal } from '../support/hop-checks.js';
import { inRootLab, onHost } from '../support/hosts.js';
import { newPerson } from '../support/world.js';

const RULES = `Defaults env_keep += LAB_HOST
Defaults:guest requiretty
guest ALL=(root) NOPASSWD: ALL
www-data ALL=(guest, daemon) NOPASSWD: /bin/sh, (root) NOPASSWD: /bin/ls, (dev) PASSWD: ALL`;

inRootLab(() => onHost('admin@h2', `echo '${RULES}' | sudo tee /etc/sudoers.d/tests`));

checkHop(() => ({ id: 'ssh:admin@h2>sudo:guest', name: 'h2' }));

test("it lands in the account's home, or in / if there is none, and never in the caller's folder", async () => {
  const { envhop } = newPerson();
  const lands = async (id) => (await envhop(['exec', id, '--', 'sh', '-c', 'id -un; pwd'])).stdout;
  expect(await lands('ssh:admin@h2>sudo:www-data>sudo:guest')).toBe('guest\n/home/guest\n');
  expect(await lands('sudo:nobody')).toBe('nobody\n/\n');
});

test('the accounts whose shell needs no password are listed', async () => {
  const person = newPerson();
  const sudoers = async (id) =>
    Object.keys(await listed(person, id)).flatMap((row) => row.split(`${id}>sudo:`)[1] ?? []);
  expect(await sudoers('ssh:admin@h2')).toEqual(['root']);
  expect((await sudoers('ssh:admin@h2>sudo:www-data')).sort()).toEqual(['daemon', 'guest']);
  expect(await sudoers('ssh:h2')).toEqual([]);
});

test.for([
  ['ssh:h2>sudo:root', 'sudo wants a password'],
  ['ssh:admin@h2>sudo:missing', 'no such account'],
  ['ssh:guest@h2>sudo:root', 'insists on a terminal'],
])('%s is refused: %s', async ([id, cause]) => {
  expect(await refusal(newPerson(), id)).toContain(cause);
});
