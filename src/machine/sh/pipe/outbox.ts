interface Message {
  readonly text: string;
  withdrawn: boolean;
}

/** The messages that may not have reached the far end yet. They are ASCII, so a length counts bytes. */
export class Outbox {
  #messages: Message[] = [];
  /** Where the first of them starts, in all that was ever sent. */
  #start = 0;
  #size = 0;

  get size(): number {
    return this.#size;
  }

  add(text: string): void {
    this.#messages.push({ text, withdrawn: false });
    this.#size += text.length;
  }

  /** Their senders have stopped waiting, so those that have not begun to arrive never shall. */
  withdrawAll(): void {
    for (const message of this.#messages) message.withdrawn = true;
  }

  /** Forgets the messages that lie wholly within the first `arrived` bytes. */
  confirm(arrived: number): void {
    let count = 0;
    for (const { text } of this.#messages) {
      if (this.#start + text.length > arrived) break;
      this.#start += text.length;
      this.#size -= text.length;
      count++;
    }
    this.#messages.splice(0, count);
  }

  /** Returns what must follow the first `arrived` bytes, or `undefined` if that many cannot have arrived. */
  resume(arrived: number): string | undefined {
    if (!(arrived >= this.#start && arrived <= this.#start + this.#size)) return undefined;
    this.confirm(arrived);
    const begun = arrived - this.#start;
    this.#messages = this.#messages.filter(({ withdrawn }, index) => !withdrawn || (index === 0 && begun > 0));
    const text = this.#messages.map((message) => message.text).join('');
    this.#size = text.length;
    return text.slice(begun);
  }

  /** Removes and returns the messages that start past the first `arrived` bytes, except those that were withdrawn. */
  takeBack(arrived: number): string[] {
    this.confirm(arrived);
    const taken = this.#messages.splice(arrived > this.#start ? 1 : 0);
    for (const { text } of taken) this.#size -= text.length;
    return taken.filter(({ withdrawn }) => !withdrawn).map(({ text }) => text);
  }
}
