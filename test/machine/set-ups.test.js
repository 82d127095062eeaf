// The set-ups are what they claim to be, or the other tests here would prove nothing.
import { expect, test } from 'vitest';
import { describeShells } from '../support/shells.js';

const LINUX = process.platform === 'linux' ? ['flock', 'setsid'] : [];
const EXPECTED = {
  dash: { version: '', has: ['bash', 'perl', ...LINUX] },
  busybox: { version: '', has: ['setsid'] },
  mac: { version: 'bash', has: ['bash', 'perl'] },
  bsd: { version: 'ksh', has: [] },
  zsh: { version: 'zsh', has: LINUX },
};

describeShells(
  (shell) => {
    const sh = async (text) => `${(await shell.machine.run(['sh', '-c', text])).stdout}`.trim();

    test('has its shell and its tools', async () => {
      const version = await sh('echo "${BASH_VERSION+bash}${KSH_VERSION+ksh}${ZSH_VERSION+zsh}"');
      const has = await sh('for name in bash perl flock setsid; do command -v $name >/dev/null && echo $name; done');
      expect({ version, has: has.match(/\w+/g) ?? [] }).toEqual(EXPECTED[shell.name]);
    });

    test('lists its processes, with /proc or without', async () => {
      expect(await sh('[ -d /proc/self ]; echo $?')).toBe(shell.hasProc ? '0' : '1');
      expect(await sh('ps -A -o pid | grep -c "^ *$$\\$"')).toBe('1');
    });
  },
  { only: Object.keys(EXPECTED) },
);
