// Breaks a client's calls at random points. works.js has the calls, and what each promises.
import { unique } from '../lab/lab.js';
import { CODEX_OWN, startClient } from './clients.js';
import { endsClient, FILL, RESTART, usualFaults } from './faults.js';
import { Ledger } from './ledger.js';
import { cacheWithRuntime } from './runtime-cache.js';
import { until } from './waiting.js';
import { FILE_WORKS, weighted, worksFor } from './works.js';

export async function runCalls(lane, bed) {
  const cache = lane.client === CODEX_OWN ? await cacheWithRuntime() : undefined;
  let [place] = await Promise.all([bed.addContainer({ cache }), bed.addContainer({ cache })]);
  const ledger = new Ledger(bed);
  let client = await startClient(lane.client, bed);
  await until(async () => {
    const said = await client.ask('tool', 'env_switch', { target: place.id });
    return !said.includes('] Switched') && `The first switch fails: ${said}`;
  });

  const works = worksFor(client);
  // Codex's own server writes a file in place, as it does on this machine, and promises nothing if that is cut short.
  const isCodexWriting = (work) => lane.client === CODEX_OWN && FILE_WORKS.includes(work);
  const faultsFor = (work) => ({ ...usualFaults(client), ...(isCodexWriting(work) && { [RESTART]: 0, [FILL]: 0 }) });
  for (const round of lane.rounds(weighted(works), faultsFor)) {
    const work = await works[round.work]({ bed, client, place, ledger, random: lane.random });
    const result = work.start();
    const scene = { bed, place, pid: work.pid ?? client.pid };
    const { said, fault } = await lane.strike(result, { scene, isSuccess: work.isSuccess });
    lane.check(work.check(said));
    if (endsClient(fault) && !work.pid) {
      // An agent outlives its envhop for a moment. Its commands must then not run on this machine.
      if (client.isAgent) await client.ask('run', ledger.enter('true', place).cmd);
      await client.close();
      client = await startClient(lane.client, bed);
    }
    const found = await whereIs(client);
    const expected = work.mayBeIn?.(said) ?? [place];
    place = expected.find(({ name }) => name === found);
    const afterVisit = await work.checkAfterVisit?.(said, () => lane.tally.recovered++);
    lane.check(!place && `afterwards the thread is in ${found}`, afterVisit, ...ledger.findProblems());
  }
  await client.close();
  lane.check(await bed.findLeftProcesses(), ...ledger.findProblems());
}

/** Asks as a model would, again and again: envhop has to recover by itself. */
async function whereIs(client) {
  let name;
  await until(async () => {
    const said = await client.ask('run', `echo "at:\${LAB_HOST:-local}" # ${unique('look')}`);
    if (said.includes('The agent has ended')) throw new Error(said);
    name = /^at:(.*)/m.exec(said)?.[1];
    return !name && `No command runs after the fault: ${said}`;
  });
  return name;
}
