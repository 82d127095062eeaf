import type { Machines } from '../../machine/machines.ts';
import { withMachines } from '../linking.ts';

/** Someone has pressed Tab, and is waiting. */
export const PATIENCE_SECONDS = 3;

/** Gives completion links that ask no question and give up soon. */
export const withoutWaiting = <Result>(work: (machines: Machines) => Promise<Result>): Promise<Result> =>
  withMachines(work, { mayPrompt: false, oneStream: true, connectSeconds: PATIENCE_SECONDS });
