import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Editor, START } from '../../faults/random-edits.js';
import { describePairs, pathsOf } from './support.js';

const SEED = Number(process.env.FUZZ_SEED ?? 1);
const RUNS = Number(process.env.FUZZ_RUNS ?? 8);

describePairs(
  ({ shell, newPushedPair }) => {
    /** A sync that stops at its first byte, or whose answer from the copy never arrives. */
    function interrupted({ workspace }, pick) {
      const stop = new AbortController();
      let requestsLeft = pick(4);
      const machine = Object.create(shell.machine);
      machine.run = async (...args) => {
        const result = await shell.machine.run(...args);
        if (requestsLeft-- <= 0) stop.abort();
        stop.signal.throwIfAborted();
        return result;
      };
      return workspace.sync(machine, { push: true, pull: true }).catch((error) => {
        if (error !== stop.signal.reason) throw error;
      });
    }

    test.for(Array.from({ length: RUNS }, (_, run) => SEED + run))(
      'random edits lose nothing, seed %i',
      async (seed) => {
        const numbers = fc.sample(fc.noBias(fc.nat(1e6)), { seed, numRuns: 2000 });
        const pick = (below) => numbers.pop() % below;
        const pair = await newPushedPair(START, { watches: seed % 2 === 0 });
        const { here, there, push, pull, sync, newWorkspace, workspace } = pair;
        const editor = new Editor(pick);
        const inAnotherProcess = () => newWorkspace().sync(shell.machine, { push: true, pull: true });
        const steps = [push, pull, sync, inAnotherProcess, () => interrupted(pair, pick), () => pull({ dryRun: true })];
        for (let round = 0; round < 12; round++) {
          for (let edits = pick(4); edits >= 0; edits--) editor.edit(pick(2) ? here : there);
          await steps[pick(steps.length)]();
          expect(editor.lostFrom(here.read(), there.read())).toEqual([]);
        }

        const conflicts = pathsOf((await sync({ force: true })).conflicts);
        const [ours, theirs] = [here.read(), there.read()];
        const differing = Object.keys({ ...ours, ...theirs }).filter((path) => ours[path] !== theirs[path]);
        expect(differing.sort()).toEqual(conflicts);
        expect(editor.lostFrom(ours, theirs)).toEqual([]);
        const side = pick(2) ? 'ours' : 'theirs';
        await pull({ [side]: conflicts, force: true });
        const winner = side === 'ours' ? ours : theirs;
        expect([here.read(), there.read()]).toEqual([winner, winner]);
        workspace.close();
      },
    );
  },
  { only: ['dash'] },
);
