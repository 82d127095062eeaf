/** Lines for the person. Claude Code's screen takes them only in a hook's answer, so they wait for the next. */
export class Messages {
  #waiting: string[] = [];
  #hasScreen: boolean;

  constructor(hasScreen: boolean) {
    this.#hasScreen = hasScreen;
  }

  /** For the status line, which shows it until a hook has taken it. */
  get first(): string | undefined {
    return this.#waiting[0]?.split('\n', 1)[0];
  }

  add(line: string): void {
    if (this.#hasScreen) this.#waiting.push(line);
    else console.error(`envhop: ${line}`);
  }

  withdraw(line: string): void {
    this.#waiting = this.#waiting.filter((one) => one !== line);
  }

  take(): string | undefined {
    return this.#waiting.splice(0).join('\n') || undefined;
  }

  /** Claude Code has left the terminal. */
  leaveScreen(): void {
    this.#hasScreen = false;
    for (const line of this.#waiting.splice(0)) this.add(line);
  }
}
