// A person at `envhop claude`, in tmux.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { unique } from '../support/hosts.js';
import { inTerminal } from '../support/terminal.js';

export async function openClaude(world, flags = '') {
  const terminal = inTerminal(world, `envhop claude --permission-mode manual ${flags}`);
  await terminal.sees('❯');
  const say = async (words) => {
    terminal.tmux('set-buffer', '--', words, ';', 'paste-buffer', '-p');
    await terminal.sees(words.replace(/^!/, ''));
    terminal.press('Enter');
  };
  /** Claude Code ignores keys for a moment after it opens a prompt. */
  const pressUntil = (key, pattern) =>
    expect.poll(async () => terminal.press(key) ?? (await sleep(700)) ?? terminal.screen()).toMatch(pattern);
  const choose = async (option) => {
    await terminal.sees(option);
    await sleep(1000);
    if (!new RegExp(`❯ \\d. ${option}`).test(terminal.screen()))
      await pressUntil('Down', new RegExp(`❯ \\d. ${option}`));
    terminal.press('Enter');
  };
  const turn = async (script, words) => {
    const answer = unique('finished');
    await say(world.model.turn((agent) => script(agent).then(() => answer), words).prompt);
    return async () => {
      await expect.poll(() => world.rethrow() ?? terminal.screen()).toContain(answer);
    };
  };
  return { ...terminal, say, pressUntil, choose, turn };
}
