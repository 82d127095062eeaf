// Codex's real TUI, in tmux.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { shellWord } from '../../lab/programs.js';
import { unique } from './hosts.js';

/** Runs any agent's program in tmux. */
export function openTerminal(world, argv, columns = 150) {
  const { expect, onTestFinished } = world.context;
  const socket = join(world.home, unique('tmux'));
  const tmux = (...words) =>
    execFileSync('tmux', ['-S', socket, '-f', '/dev/null', ...words], { env: world.env, encoding: 'utf8' });
  const command = `${argv.map(shellWord).join(' ')}; echo "exited with $?"; sleep 600`;
  tmux('new-session', '-d', '-x', String(columns), '-y', '60', '-c', world.project, 'sh', '-c', command);
  onTestFinished(() => void tmux('kill-server'));

  const screen = () => tmux('capture-pane', '-p', '-J').replace(/\s+$/gm, '');
  return {
    tmux,
    screen,
    press: (...keys) => void tmux('send-keys', ...keys),
    async sees(pattern, options) {
      await expect
        .poll(() => (world.model.failures.length > 0 ? (pattern.source ?? pattern) : screen()), options)
        .toMatch(pattern);
      world.rethrow();
    },
  };
}

const withoutSpaces = (text) => text.replace(/\s/g, '');

export async function openTui(world, args = [], { columns, earlierLine, ready = /\? for shortcuts/ } = {}) {
  const { expect } = world.context;
  const echo = earlierLine ? ['sh', '-c', 'echo "$0"; exec "$@"', earlierLine] : [];
  const terminal = openTerminal(world, [...echo, 'envhop', 'codex', ...args], columns);
  const { tmux, screen } = terminal;
  /** What stands in the prompt's box. Its lines may be wrapped anywhere. */
  const typedText = () => withoutSpaces([...screen().matchAll(/─│?.*\n([›!](?:.*\n)+?)─/g)].at(-1)?.[1] ?? '');
  const tui = {
    ...terminal,
    /** Looks only below the prompt. */
    async seesStatus(text) {
      const footer = () => screen().split('›').at(-1).split('\n').slice(1);
      await expect.poll(() => footer().join('\n')).toContain(text);
    },
    /** The TUI folds finished work away, and Ctrl-T shows it in full. */
    async seesInTranscript(...patterns) {
      tui.press('C-t');
      for (const pattern of patterns) await tui.sees(pattern);
      tui.press('C-t');
    },
    /** Opens the thread at that place in the list of agents. */
    async viewAgent(number) {
      await tui.type('/subagents');
      await tui.sees(/2\. /);
      tui.press(String(number));
    },
    async type(line) {
      // An answer shows a moment before its turn ends, and until then Codex refuses most commands.
      const refusals = () => screen().split('is disabled while a task is in progress').length;
      const before = refusals();
      if (line.startsWith('/')) await sleep(600);
      // Of keys that arrive together, Codex takes Enter for a line break, unless the paste has a marked end.
      tmux('set-buffer', '--', line, ';', 'paste-buffer', '-p');
      const isUnsent = () => typedText().includes(withoutSpaces(line));
      await expect.poll(typedText).toContain(withoutSpaces(line));
      // While it starts a thread, Codex drops Enter.
      for (let tries = 0; tries < 600 && isUnsent(); tries++) {
        if (tries % 20 === 0) tui.press('Enter');
        await sleep(100);
      }
      if (refusals() > before) await tui.type(line);
    },
    /** Starts a scripted turn. `done` waits until its answer is on screen. */
    async begin(script) {
      const answer = unique('finished');
      const { prompt } = world.model.turn(async (agent) => {
        tui.thread = agent.thread;
        await script(agent);
        return answer;
      }, 'Please go on.');
      await tui.type(prompt);
      // A whole turn can take far longer than one step on screen.
      return { done: () => tui.sees(answer, { timeout: 240_000 }) };
    },
    async turn(script) {
      await (await tui.begin(script)).done();
    },
    /** The text of the question on screen, if there is one. */
    question: () => /(Server: envhop|Would you like).*› \d\. .* to cancel/s.exec(screen())?.[0],
    /** Waits for a question, and picks the option whose text matches. */
    async answer(question, option) {
      await tui.sees(question);
      const numbered = new RegExp(`(\\d)\\. ${option.source}`);
      await tui.sees(numbered);
      await tui.pick(numbered.exec(screen())[1]);
    },
    /**
     * Picks an option, by default the preselected one. Codex may draw its first question and then throw away what has
     * been typed, so this sees it take a key first.
     */
    async pick(number) {
      const selected = () => /.*› (\d)\. /s.exec(screen())?.[1];
      const first = selected();
      for (let tries = 0; selected() === first; tries++) {
        expect(tries, `The question takes no keys:\n${screen()}`).toBeLessThan(3000);
        if (tries % 20 === 0) tui.press('Down');
        await sleep(50);
      }
      tui.press(number ?? first);
    },
    /** The same, and waits until that question has gone. */
    async pickAndGoOn(number) {
      const text = () => tui.question()?.replaceAll('›', ' ');
      const before = text();
      await tui.pick(number);
      await expect.poll(text).not.toBe(before);
    },
    async quit() {
      await tui.type('/quit');
      await tui.sees(/exited with \d+/);
    },
  };
  await tui.sees(ready);
  return tui;
}
