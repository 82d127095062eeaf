import { closeSync, openSync, writeSync } from 'node:fs';
import { ReadStream } from 'node:tty';
import { borrowTerminal } from './borrow.ts';
import type { Interview } from './person.ts';
import { readLine } from './read-line.ts';

let turn: Promise<void> = Promise.resolve();

/**
 * Asks on this process's terminal, one connection at a time. Returns `undefined` if there is none.
 * `launcher` is the process whose children draw on that terminal, if any do.
 */
export async function interviewOnTerminal(launcher?: number): Promise<Interview | undefined> {
  const before = turn;
  let passTurn!: () => void;
  turn = new Promise((resolve) => {
    passTurn = resolve;
  });
  await before;
  try {
    return await takeTerminal(launcher, passTurn);
  } catch {
    passTurn();
    return undefined;
  }
}

async function takeTerminal(launcher: number | undefined, passTurn: () => void): Promise<Interview> {
  const screen = openSync('/dev/tty', 'r+');
  const print = (text: string) => void writeSync(screen, text.replaceAll('\n', '\r\n'));
  const giveBack = launcher === undefined ? undefined : await borrowTerminal(launcher, screen);
  const keyboard = new ReadStream(openSync('/dev/tty', 'r'));
  // Between questions too it is read, so that what is typed early reaches no one else.
  keyboard.setRawMode(true).setEncoding('utf8').resume();
  keyboard.on('error', () => keyboard.destroy());
  let heading = '';
  return {
    async ask({ target, text, echo }) {
      if (heading !== target) print(`envhop: ${target} asks you. No agent sees your answer; Ctrl-C declines.\n`);
      heading = target;
      print(`${text} `);
      const answer = await readLine(keyboard, echo ? print : () => {});
      print('\n');
      return answer;
    },
    end() {
      if (!keyboard.destroyed) keyboard.setRawMode(false).destroy();
      void Promise.resolve(giveBack?.()).finally(() => {
        closeSync(screen);
        passTurn();
      });
    },
  };
}
