import { quote } from '../../base/quote.ts';
import type { Script } from '../../base/script.ts';

/** The text of a program file that runs a script with these arguments before its own. */
export const standalone = ({ text }: Script, args: readonly string[]): string =>
  `#!/bin/sh\nset -- ${quote(...args)} "$@"\n${text}\n`;
