import { enter } from '../actions/enter.ts';
import { commandEnvironment } from '../actions/environment.ts';
import { unlessAborted } from '../base/abort.ts';
import { EnvhopError, hasCode } from '../base/error.ts';
import { quote } from '../base/quote.ts';
import type { Target } from '../hops/target.ts';
import type { Machine } from '../machine/machine.ts';
import type { Machines } from '../machine/machines.ts';
import { isAgent } from '../policy/agent.ts';
import { type AuditEvent, record, recording } from '../policy/audit.ts';
import { withoutFileContents } from '../policy/redact.ts';
import { TargetDefaults } from '../threads/commands/target-defaults.ts';
import type { Command } from './api.d.ts';
import type { Checked } from './arguments.ts';

export interface PlaceOptions extends Pick<Checked<'connect'>, 'cwd' | 'setup'> {
  say(message: string): void;
}

type Environment = Awaited<ReturnType<typeof commandEnvironment>>;

/** Where one connection's calls run: its target, its folder and its environment. */
export class Place {
  readonly #closing = new AbortController();
  #environment: Promise<Environment> | undefined;

  static async open(machines: Machines, target: Target, options: PlaceOptions): Promise<Place> {
    const machine = await enter(machines, target);
    const { identity, facts, notes } = await machine.open();
    for (const note of notes) options.say(note);
    const defaults = new TargetDefaults(() => identity);
    const cwd = await (options.cwd === undefined
      ? defaults.firstFolder(machine, facts.cwd)
      : defaults.folderAt(machine, facts.cwd, options.cwd));
    return new Place(machines, target, identity, cwd, facts.home, options);
  }

  private constructor(
    readonly machines: Machines,
    readonly target: Target,
    readonly identity: string,
    readonly cwd: string,
    private readonly home: string,
    readonly options: PlaceOptions,
  ) {}

  /** Checks the grant each time, and connects again if the link was lost. */
  async reach(signal: AbortSignal): Promise<Machine> {
    const machine = await unlessAborted(enter(this.machines, this.target), signal);
    const { identity } = await unlessAborted(machine.open(), signal);
    if (identity === this.identity) return machine;
    const message = `${this.target.id} was recreated, and what was in the old one is gone. Connect again.`;
    throw new EnvhopError('replaced', message);
  }

  /** Does the work in the target, and writes it to the audit log. */
  async logged<Result>(
    { action, detail }: Pick<AuditEvent, 'action' | 'detail'>,
    signal: AbortSignal,
    work: (machine: Machine) => Promise<Result>,
    describe: (result: Result) => string,
  ): Promise<Result> {
    const event = { thread: loggedThread(), target: this.target.id, action, detail };
    const machine = await this.reach(signal).catch((error: unknown) => {
      if (hasCode(error, 'not-granted', 'denied')) record({ ...event, decision: 'refused' });
      throw error;
    });
    return recording(event, () => work(machine), describe);
  }

  /** `..` is left for the target to follow, since it may come after a symbolic link. */
  pathOf(path: string): string {
    if (this.home && /^~(\/|$)/.test(path)) return this.home + path.slice(1);
    return path.startsWith('/') ? path : `${this.cwd.replace(/\/$/, '')}/${path}`;
  }

  /** What a command starts with. The first one waits for the start-up files and the setup. */
  async prepare(machine: Machine, { cwd, env = {} }: Checked<'start'>, signal: AbortSignal) {
    this.#environment ??= this.#findEnvironment(machine).catch((error: unknown) => {
      this.#environment = undefined;
      throw error;
    });
    const found = await unlessAborted(this.#environment, signal);
    const given = Object.entries(env).filter((entry): entry is [string, string] => entry[1] !== undefined);
    return {
      cwd: cwd === undefined ? this.cwd : this.pathOf(cwd),
      env: { ...found.env, ...Object.fromEntries(given) },
      masked: found.masked,
    };
  }

  /** Ends a setup that still runs. */
  close(): void {
    this.#closing.abort();
  }

  async #findEnvironment(machine: Machine): Promise<Environment> {
    const { say, setup = true } = this.options;
    const { problem } = await machine.loginEnvironment();
    if (problem) say(problem);
    const { identity, cwd } = this;
    const howToSkip = 'connect with { setup: false }';
    return commandEnvironment(machine, {
      identity,
      cwd,
      runsSetup: setup,
      howToSkip,
      signal: this.#closing.signal,
      say,
    });
  }
}

/** The log takes a line with no thread for the person's. Only Codex tells its shell which thread it belongs to. */
export const loggedThread = (): string | undefined =>
  isAgent() ? (process.env.CODEX_THREAD_ID ?? 'agent') : undefined;

/** What an agent's shell prints goes into its conversation, so the values of `pass_env` are hidden there. */
export const hiddenValues = (passed: readonly string[]): readonly string[] => (isAgent() ? passed : []);

/** For the log and `envhop jobs`. */
export const labelOf = (command: Command): string =>
  withoutFileContents(typeof command === 'string' ? command : quote(...command));
