import { visibleJson, visibleLines } from '../base/visible.ts';

/** What `--json` prints. */
export const printJson = (value: unknown): void => console.log(visibleJson(value, 2));

/** The same on one line, for a stream of values. */
export const printJsonLine = (value: unknown): void => console.log(visibleJson(value));

/** Whatever envhop itself has to say goes to stderr, since stdout is a command's or a listing's. */
export const warn = (message: string): void => console.error(`envhop: ${visibleLines(message)}`);
