import { EnvhopError } from '../base/error.ts';
import type { Thread } from './thread.ts';

/** For an agent that starts all calls of a model's step at once. Those behind a switch wait for it, and fail with it. */
export class Steps {
  readonly #switches = new WeakMap<Thread, { step: string; tookEffect: Promise<boolean> }>();

  /** Must be called in the order in which the model wrote the calls. */
  run<Result>(thread: Thread, step: string, isSwitch: boolean, call: () => Promise<Result>): Promise<Result> {
    const before = this.#switches.get(thread);
    const result = Promise.resolve(before?.step !== step || before.tookEffect).then((mayRun) => {
      if (mayRun || isSwitch) return call();
      const reason = 'Nothing ran: the env_switch before this call did not take effect.';
      throw new EnvhopError('refused', `[${thread.place.target.id}] ${reason}`);
    });
    if (isSwitch)
      this.#switches.set(thread, {
        step,
        tookEffect: result.then(
          () => true,
          () => false,
        ),
      });
    return result;
  }
}
