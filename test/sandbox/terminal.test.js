// A container's engine lets a command live on when its terminal has closed. envhop does not.
import { expect, test } from 'vitest';
import { shellWord } from '../../lab/programs.js';
import { needs, onHost } from '../support/hosts.js';
import { inTerminal } from '../support/terminal.js';
import { newPerson } from '../support/world.js';
import { newSandbox } from './support.js';

test('a command ends with its terminal, and with its envhop, but not with another terminal', async (context) => {
  needs(context, 'docker', 'tmux');
  const person = newPerson();
  const sandbox = newSandbox(person, { on: 'ssh:h1' });
  await sandbox.sh('sleep 1000 >/dev/null 2>&1 &');
  const sleepers = async () =>
    (await onHost('h1', `docker exec ${sandbox.name} ps -o args`)).match(/(?<=^sleep )\d+$/gm).sort();
  const run = (seconds) => ['envhop', ...sandbox.words(['sleep', seconds])].map(shellWord).join(' ');
  const tellingPid = (command) => `sh -c 'echo "pid $$"; exec "$@"' sh ${command}`;

  const [closed, piped, killed, shell] = [
    run('1001'),
    `${run('1002')} | cat`,
    tellingPid(run('1003')),
    `envhop shell ssh:h1+docker:${sandbox.name}`,
  ].map((command) => inTerminal(person, command));
  await shell.answer(/[$#]$/, 'sleep 1004');
  await expect.poll(sleepers).toEqual(['1000', '1001', '1002', '1003', '1004']);
  const close = (terminal) => terminal.tmux('new-window', 'sleep 600', ';', 'kill-window', '-t', ':0');

  close(closed);
  await expect.poll(sleepers).toEqual(['1000', '1002', '1003', '1004']);
  close(piped);
  await expect.poll(sleepers).toEqual(['1000', '1003', '1004']);
  process.kill(Number(/pid (\d+)/.exec(killed.screen())[1]), 'SIGKILL');
  await expect.poll(sleepers).toEqual(['1000', '1004']);
  close(shell);
  await expect.poll(sleepers).toEqual(['1000']);
  await sandbox.remove();
});
