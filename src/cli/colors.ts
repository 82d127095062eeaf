import { createColors } from 'picocolors';

/** Node's own test honours `NO_COLOR` and `TERM=dumb`. picocolors' would also colour a pipe wherever `CI` is set. */
export const colorsFor = (out: NodeJS.WriteStream) => createColors(Boolean(out.isTTY) && out.hasColors());

export const colors = colorsFor(process.stdout);
