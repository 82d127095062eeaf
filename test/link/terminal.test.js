import { execFileSync } from 'node:child_process';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { lab } from '../../lab/lab.js';
import { which } from '../../lab/programs.js';
import { Links } from '../../src/link/links.ts';
import { openTerminal } from '../../src/link/terminal.ts';
import { forLoginShell } from '../../src/target/login-shell.ts';
import { parseTarget } from '../../src/target/target.ts';
import { BOX, needs } from '../support/hosts.js';

vi.stubEnv('PATH', lab.path);

test.for([['local'], ['ssh:h1'], [`docker:${BOX.h1}`, 'docker'], [`ssh:h1>ssh:h2>docker:${BOX.h2}`, 'root']])(
  'a script in %s gets a terminal, its words, keys and Ctrl-C',
  async ([id, need], context) => {
    needs(context, need);
    const links = new Links({ connectSeconds: 30 });
    onTestFinished(() => links.close());
    const script = 'echo "$1"; read -r line; stty size; echo "got $line" >&2; exec cat';
    const word = `it's "$HOME" \\ ! 日本`;
    const terminal = await openTerminal(links.to(parseTarget(id)), script, [word], { rows: 31, columns: 99 });
    onTestFinished(terminal.destroy);
    expect(`${await terminal.stdout.until('\r\n', 1000)}`).toBe(word);
    terminal.stdin.write('~.\r');
    expect(`${await terminal.stdout.until('got ~.\r\n', 1000)}`).toBe('~.\r\n31 99\r\n');
    // Once it has been echoed and copied, `cat` is running.
    terminal.stdin.write('x\r');
    await terminal.stdout.until('x\r\nx\r\n', 1000);
    terminal.stdin.write('\x03');
    expect(await text(terminal.stdout.rest())).toBe('^C');
    expect(await terminal.status).toBe(130);
  },
);

test.for(['sh', 'bash', 'zsh', 'fish', 'tcsh'])('the login shell %s passes any argv on unchanged', (shell, context) => {
  context.skip(!which(shell), `needs ${shell}`);
  const unit = fc.oneof(
    fc.constantFrom(...'\'"`$\\\n\t !*#(){};&|<>~%=-07'),
    fc.string({ unit: 'grapheme', maxLength: 1 }),
  );
  const words = fc.sample(fc.string({ unit }), { seed: 1, numRuns: 200 }).filter((word) => !word.includes('\0'));
  const command = forLoginShell(forTwoHops(['printf', '%s\\000', ...words])).join(' ');
  const printed = execFileSync(shell, ['-c', command], { env: { PATH: lab.path, HOME: lab.dir }, encoding: 'utf8' });
  expect(printed.split('\0').slice(0, -1)).toEqual(words);
});

const forTwoHops = (argv) => ['sh', '-c', forLoginShell(argv).join(' ')];
