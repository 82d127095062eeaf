import { closeSync, openSync, writeSync } from 'node:fs';
import { ReadStream } from 'node:tty';
import pLimit from 'p-limit';
import { dropError, traceDropped } from '../../base/trace.ts';
import { pauseAgent } from './pause-agent.ts';
import type { Notice, Prompter } from './person.ts';
import { isGivingUp, readLine } from './read-line.ts';

const turns = pLimit(1);

/**
 * Asks on this process's terminal, one login at a time. Returns `undefined` if there is none.
 * `launcher` is the process whose children draw on that terminal, if any do.
 */
export function promptOnTerminal(launcher?: number): Promise<Prompter | undefined> {
  return new Promise((resolve) => {
    const holdTerminal = () =>
      new Promise<void>((release) => {
        takeTerminal(launcher, release).then(resolve, (error: unknown) => {
          traceDropped('opening the terminal', error);
          resolve(undefined);
          release();
        });
      });
    void turns(holdTerminal);
  });
}

async function takeTerminal(launcher: number | undefined, release: () => void): Promise<Prompter> {
  const screen = openSync('/dev/tty', 'r+');
  const print = (text: string) => void writeSync(screen, text.replaceAll('\n', '\r\n'));
  const resumeAgent = launcher === undefined ? undefined : await pauseAgent(launcher, screen);
  // A command takes the keyboard only for a question: in the background of a shell, that would stop it.
  let keyboard = resumeAgent && openKeyboard();
  let hasGivenUp = false;
  keyboard?.on('data', watchKeys);
  function watchKeys(keys: string): void {
    hasGivenUp ||= isGivingUp(keys);
  }

  let heading = '';
  function introduce({ target, hint }: Notice, line: string): void {
    if (heading !== line) print(`envhop: ${target} ${line}\n${hint && heading === '' ? `${hint}\n` : ''}`);
    heading = line;
  }

  return {
    get hasGivenUp() {
      return hasGivenUp;
    },
    tell(notice) {
      if (heading === '') introduce(notice, 'is waiting for you. Ctrl-C gives up.');
      print(`${notice.text}\n`);
    },
    async ask(question) {
      keyboard ??= openKeyboard().on('data', watchKeys);
      introduce(question, 'asks you. No agent sees your answer; Ctrl-C declines.');
      print(`${question.text} `);
      const answer = await readLine(keyboard, question.echo ? print : () => {});
      if (!keyboard.destroyed) print('\n');
      return answer;
    },
    end() {
      if (keyboard && !keyboard.destroyed) keyboard.setRawMode(false).destroy();
      void Promise.resolve(resumeAgent?.()).finally(() => {
        closeSync(screen);
        release();
      });
    },
  };
}

/** Between questions too it is read, so that what is typed early reaches no one else. */
function openKeyboard(): ReadStream {
  const keyboard = new ReadStream(openSync('/dev/tty', 'r'));
  keyboard.on('error', dropError('reading the keyboard'));
  return keyboard.setRawMode(true).setEncoding('utf8').resume();
}
