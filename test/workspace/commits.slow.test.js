import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { newPair } from '../support/repositories.js';
import { describeShells } from '../support/shells.js';

describeShells(
  (shell) => {
    test('a history of over 100 MB is cut shorter', async () => {
      const { here, there, push } = newPair(shell);
      here.git('config', 'core.compression', '0');
      here.commit({ big: randomBytes(101e6) });
      here.commit({ big: null });
      for (let count = 0; count < 25; count++) here.commit({ 'a.txt': String(count) });
      expect(await push()).toEqual([]);
      expect([there.git('rev-list', '--count', 'HEAD'), there.status()]).toEqual(['20', '## main']);
      there.git('fsck', '--full');
    });

    test('a target that sends a pack without end is cut off', async () => {
      const { there, push, pull } = newPair(shell);
      await push();
      there.commit({ 'b.txt': '' });
      const machine = { run: shell.machine.run, spawn: () => shell.machine.spawn(['cat', '/dev/zero']) };
      expect(await pull({ machine })).toEqual({
        left: true,
        notes: ['The commits on main stay in the copy. They take over 500 MB.'],
      });
    });
  },
  { only: ['dash'] },
);
