import type { Readable } from 'node:stream';
import { ANSWER_MS } from './person.ts';

const MAX_LENGTH = 4096;

// A paused TUI leaves the terminal reporting focus, pastes, the mouse, and keys in one of two extended forms.
const ESCAPE = '\x1b';
const KEY = new RegExp(`${ESCAPE}\\[[0-?]*[ -/]*[@-~]|${ESCAPE}O.|.`, 'gsu');
const EXTENDED =
  /^.\[(?:27;(?<modifiers>\d+);(?<code>\d+)~|(?<code2>\d+)(?::(?<shifted>\d+))?[:\d]*(?:;(?<modifiers2>\d+)(?::(?<event>\d))?)?[;\d]*u)$/;
const CONTROL = 4;
const RELEASE = '3';
/** Where the codes of keys such as Shift itself begin. */
const PRIVATE_KEYS = 0xe000;

const GIVING_UP = ['\x03', '\x04', ESCAPE];

export const isGivingUp = (keys: string): boolean =>
  (keys.match(KEY) ?? []).some((key) => GIVING_UP.includes(decodeKey(key)));

/** Reads a line from a terminal in raw mode. Ctrl-C, Ctrl-D, Escape and silence give `undefined`. */
export function readLine(keyboard: Readable, echo: (text: string) => void): Promise<string | undefined> {
  return new Promise((resolve) => {
    const typed: string[] = [];
    const finish = (line?: string) => {
      clearTimeout(timer);
      keyboard.off('data', onKeys).off('close', onClose);
      resolve(line);
    };
    const onClose = () => finish();
    const onKeys = (text: string) => {
      for (const key of (text.match(KEY) ?? []).map(decodeKey)) {
        if (key === '\r' || key === '\n') return finish(typed.join(''));
        if (GIVING_UP.includes(key)) return finish();
        if (key === '\x7f' || key === '\b') echo('\b \b'.repeat(typed.splice(-1).length));
        else if (key === '\x15') echo('\b \b'.repeat(typed.splice(0).length));
        else if (/^\P{Cc}$/u.test(key) && typed.length < MAX_LENGTH) {
          typed.push(key);
          echo(key);
        }
      }
    };
    const timer = setTimeout(finish, ANSWER_MS);
    keyboard.on('data', onKeys).on('close', onClose);
  });
}

function decodeKey(key: string): string {
  const parts = EXTENDED.exec(key)?.groups;
  if (!parts) return key;
  const code = Number(parts.code ?? parts.shifted ?? parts.code2);
  if (parts.event === RELEASE || code >= PRIVATE_KEYS) return '';
  const held = Number(parts.modifiers ?? parts.modifiers2 ?? 1) - 1;
  return String.fromCodePoint(held & CONTROL ? code & 0x1f : code);
}
