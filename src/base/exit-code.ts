import { constants } from 'node:os';

/** The exit code that a shell gives a program which this signal ended. */
export const exitCodeFor = (signal: NodeJS.Signals): number => 128 + constants.signals[signal];
