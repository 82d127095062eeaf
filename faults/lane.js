// A lane is one client that takes its share of the faults, one after the other. Lanes run side by side.
import { FAULTS } from './faults.js';
import { seeded } from './random.js';
import { PATIENCE_MS, within } from './waiting.js';

/** So that the last moments of a call are struck too, also when the machine has become slower. */
const GROWTH = 1.02;
const AGAIN_MS = 50;
const MAX_FAILED_TRIALS = 3;

export class Lane {
  struck = 0;
  /** Whether a promise was broken on this test bed. */
  isBroken = false;
  #durations = new Map();
  #failedTrials = 0;
  #choose;
  #next;
  #round = { number: 0, work: 'Starting' };

  constructor({ part, client, share, count, seed }, tally) {
    Object.assign(this, { part, client, share, count, seed, tally });
    this.random = seeded(seed);
    // A generator of its own, so that a seed gives the same table however many faults come too late.
    this.#choose = seeded(seed + 1);
  }

  pick = (list) => list[Math.floor(this.random() * list.length)];

  /** Yields a work and a fault, and the same again until it has struck. `faultsFor(work)` gives each fault's weight. */
  *rounds(works, faultsFor) {
    const choose = (list) => list[Math.floor(this.#choose() * list.length)];
    while (this.struck < this.count && !this.isBroken) {
      if (!this.#next) {
        const work = choose(works);
        const weighted = Object.entries(faultsFor(work)).flatMap(([fault, weight]) => Array(weight).fill(fault));
        this.#next = { work, fault: choose(weighted) };
      }
      this.#round = { ...this.#next, number: this.#round.number + 1 };
      yield this.#next;
    }
    this.#round = { number: this.#round.number, work: 'Ending' };
  }

  /**
   * Strikes at a random point of `work`, which resolves to a text, and returns that text and the fault, if it came in
   * time. The first of each kind of work is only timed. It has to succeed, or no check of a success would ever apply.
   * `scene` is for the fault, and `earliest` is the part of the time that goes to starting.
   */
  async strike(work, { scene, isSuccess, earliest = 0 }) {
    const round = this.#round;
    const [started, usual] = [performance.now(), this.#durations.get(round.work)];
    const result = work.catch(String);
    const delay = usual ? (earliest + (1 - earliest) * this.random()) * usual : 0;
    let struck = false;
    // A fault may find nothing to strike yet, such as an ssh.
    for (let wait = delay; !struck && (await within(wait, result)) === undefined; wait = AGAIN_MS) {
      if (performance.now() - started >= PATIENCE_MS) throw new Error('It hangs, with no fault.');
      if (usual) struck = await FAULTS[round.fault](scene);
    }
    if (struck) {
      round.after = `${Math.round(delay)} of about ${Math.round(usual)} ms`;
      this.#durations.set(round.work, usual * GROWTH);
      this.#next = undefined;
      this.struck++;
      this.tally.count({ ...round, part: this.part, client: this.client });
    }
    round.said = await within(PATIENCE_MS, result);
    if (typeof struck === 'function') struck();
    if (round.said === undefined) throw new Error('It hangs.');
    if (struck) return { said: round.said, fault: round.fault };
    if (isSuccess(round.said)) this.#durations.set(round.work, performance.now() - started);
    this.#failedTrials = isSuccess(round.said) ? 0 : this.#failedTrials + 1;
    if (this.#failedTrials >= MAX_FAILED_TRIALS) throw new Error('It fails with no fault.');
    return { said: round.said };
  }

  /** Reports each problem that is a text. */
  check(...problems) {
    const found = problems.filter(Boolean);
    if (found.length === 0) return;
    this.isBroken = true;
    const { number, work, fault, after, said } = this.#round;
    this.tally.report({
      heading: [this.part, this.client, work, after ? `${fault} after ${after}` : 'no fault', `round ${number}`].join(
        ', ',
      ),
      problems: found,
      details: { 'It said': said?.slice(-800), ...this.bed?.describe() },
    });
  }
}
