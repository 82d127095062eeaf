// A person's terminal, in tmux.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { CURRENT_TEST } from './context.js';
import { unique } from './hosts.js';

/** Runs a shell command, after which the screen shows `exited with` and its code. */
export function inTerminal(person, command, { expect, onTestFinished } = person.context ?? CURRENT_TEST) {
  const { home, project, env } = person;
  const socket = join(home, unique('tmux'));
  const tmux = (...words) =>
    execFileSync('tmux', ['-S', socket, '-f', '/dev/null', ...words], { env, encoding: 'utf8' });
  const script = `${command}; echo "exited with $?"; sleep 600`;
  tmux('new-session', '-d', '-x', '150', '-y', '50', '-c', project, 'sh', '-c', script);
  onTestFinished(() => void tmux('kill-server'));

  const screen = (...flags) => tmux('capture-pane', '-p', '-J', ...flags).replace(/\s+$/gm, '');
  const terminal = {
    tmux,
    screen,
    press: (...keys) => void tmux('send-keys', ...keys),
    sees: (pattern) => expect.poll(() => screen()).toMatch(pattern),
    type(line) {
      tmux('send-keys', '-l', '--', `${line}\r`);
    },
    async answer(question, line) {
      await terminal.sees(question);
      terminal.type(line);
    },
  };
  return terminal;
}
