/** Hooks of one call run at the same time, so a mark is due at once. Only a wrong call waits this long. */
const PATIENCE_MS = 2000;

/** Joins the two hooks of a shell call: the guard, and the one that arrives only if the call is remote. */
export class Marks {
  readonly #marks = new Map<string, { arrived: Promise<boolean>; arrive(): void }>();

  mark(call: string): void {
    this.#entry(call).arrive();
  }

  isRemote(call: string): Promise<boolean> {
    return this.#entry(call).arrived;
  }

  #entry(call: string) {
    const known = this.#marks.get(call);
    if (known) return known;
    let settle: (remote: boolean) => void = () => {};
    const arrived = new Promise<boolean>((resolve) => {
      settle = resolve;
    });
    const entry = { arrived, arrive: () => settle(true) };
    this.#marks.set(call, entry);
    setTimeout(() => {
      settle(false);
      this.#marks.delete(call);
    }, PATIENCE_MS).unref();
    return entry;
  }
}
