// How a call's target is written into what a client shows. The model and the saved session never see these.
import { randomUUID } from 'node:crypto';
import { quote } from '../../../base/quote.ts';
import { inertOutput, inertText } from '../../../base/text.ts';

export interface Style {
  /** `text` is an argv, quoted for a shell. */
  command(target: string, text: string): string;
  path(target: string, path: string): string;
  output(target: string, text: string): string;
  /** A diff, or the like. */
  text(text: string): string;
  /** False if the client prints nothing for an image. */
  readonly showsImages: boolean;
}

export const prefixed = (target: string, text: string): string => `[${target}] ${inertText(text)}`;

const SHELL_WRAPPER = /^(\S*sh -l?c )(.*)$/s;

export const TUI: Style = {
  command(target, text) {
    // The TUI shows only the script of `sh -c SCRIPT`, so the label joins that word.
    const [, wrapper = 'sh -c ', script = quote(inertText(text))] = SHELL_WRAPPER.exec(inertText(text)) ?? [];
    return wrapper + quote(`[${target}] `) + script;
  },
  // Without the first slash, the TUI would join the path to the local folder.
  path: (target, path) => `/[${target}]${inertText(path)}`,
  output: (_, text) => inertOutput(text),
  text: inertText,
  showsImages: true,
};

/** Plain `codex exec` prints output flush left, where a line of it could pass for Codex's own. */
export const PLAIN: Style = {
  command: prefixed,
  path: prefixed,
  output: (target, text) => inertOutput(text).replace(/^(?=.)/gm, () => `[${target}] `),
  text: inertText,
  showsImages: false,
};

/** Marks a label that only passes through `codex exec --json`, to be made a field on the way out. */
export const CARRIER = randomUUID();

const carried = (target: string, text: string): string => [target, text].join(CARRIER);

export const JSON_LINES: Style = {
  command: carried,
  path: carried,
  output: (_, text) => text,
  text: (text) => text,
  showsImages: false,
};
