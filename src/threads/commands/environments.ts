import { EnvhopError, hasCode, messageOf, reworded } from '../../base/error.ts';
import { visibleLine } from '../../base/visible.ts';
import { isLocal, type Target } from '../../hops/target.ts';
import type { CommandEnvironment } from '../../machine/jobs.ts';
import type { Machine } from '../../machine/machine.ts';
import { runSetup, type SetupEffect, withSetup } from '../../machine/setup.ts';
import { agentEnvironment } from '../../policy/agent.ts';
import { record, recordStart } from '../../policy/audit.ts';
import { withoutFileContents } from '../../policy/redact.ts';
import { type Agent, AnswersPending, type Ask, type CommandRequest } from '../agent.ts';
import type { LaunchOptions } from '../launch-options.ts';
import type { Place, Setup } from '../place.ts';
import type { Thread } from '../thread.ts';
import type { TargetDefaults } from './target-defaults.ts';

/** The call that waits for an environment. */
interface Call {
  readonly signal?: AbortSignal;
  readonly ask?: Ask;
  /** Leaves the model's setup out. */
  readonly onlyConfigured?: boolean;
}

/** A thread in a place, which it may still be moving to. */
interface Visit<T> extends Call {
  readonly thread: T;
  readonly machine: Machine;
  readonly place: Place;
}

type Variables = Readonly<Record<string, string>>;

const NO_EFFECT: SetupEffect = { text: '' };

/** Gives a thread's commands their variables and their setups, under every agent. */
export class Environments<T extends Thread = Thread> {
  /** A subagent starts with its parent's place, and so shares what that place's setup did. */
  readonly #effects = new Map<Setup, Promise<SetupEffect>>();
  readonly #configured = new Map<string, Setup>();

  constructor(
    private readonly agent: Agent<T>,
    private readonly defaults: TargetDefaults,
    private readonly start: LaunchOptions['start'],
    private readonly remoteVariables: Variables,
  ) {}

  /** What to start each command of the thread's with. It first runs the setups that this run has not, as after a resume. */
  async of(thread: T, machine: Machine, call: Call = {}): Promise<CommandEnvironment> {
    const { target } = machine;
    const { signal, ask } = call;
    const visit = { thread, machine, place: await this.placeOf(thread, machine), signal, ask };
    const configured = await this.#withConfigured(visit).catch((error: unknown) => {
      throw isFinal(error) ? nothingRan(error, 'Send the command again to run it without.') : error;
    });
    const effect = call.onlyConfigured ? NO_EFFECT : await this.#effectOfModelsSetup(visit, configured);
    return { env: withSetup(configured, effect), masked: this.maskedIn(target), owner: thread.id };
  }

  /** For a switch. Runs the place's setup if that `isNew`, and throws if it fails. Returns what the model must know. */
  async prepare(visit: Visit<T>, isNew: boolean): Promise<string[]> {
    const { setup, target } = visit.place;
    const notes = this.#aboutVariables(target);
    // One that failed gets another try, since the thread may have made what it lacked.
    const own = this.#configuredSetup(visit.place);
    if (own && (await this.#effects.get(own)?.catch(() => NO_EFFECT)) === NO_EFFECT) this.#effects.delete(own);
    const env = await this.#withConfigured(visit).catch((error: unknown) => {
      if (!isFinal(error)) throw error;
      notes.push(`Commands run without the person's setup. ${messageOf(error)}`);
      return this.variablesIn(target);
    });
    const effects = [own && (await this.#effects.get(own))];
    if (setup && isNew) effects.push(await this.#once(setup, () => this.#run(visit, setup, 'setup', env)));
    return [...notes, ...effects.flatMap((effect) => effect?.problem ?? [])];
  }

  /** The values that are hidden in the output of commands there. */
  maskedIn(target: Target): string[] {
    return Object.values(this.#passedTo(target));
  }

  /** Where the thread's commands run in a target, which it need not have been in. */
  async placeOf(thread: T, machine: Machine): Promise<Place> {
    const { target } = machine;
    const { identity, facts } = await machine.open();
    const known = thread.placeIn(target);
    if (known && [identity, ''].includes(known.identity)) return known;
    const local = isLocal(target) && this.agent.localFolder?.(thread);
    return { target, identity, cwd: local || (await this.defaults.firstFolder(machine, facts.cwd)) };
  }

  #passedTo(target: Target): Variables {
    const entries = this.defaults.of(target).passEnv.map((name) => [name, process.env[name]]);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }

  /** What is added to the environment of a command in a target, before any setup. */
  variablesIn(target: Target): Variables {
    const flags = target.id === this.start?.target.id && this.start.variables;
    return { ...this.#passedTo(target), ...flags, ...(isLocal(target) ? agentEnvironment() : this.remoteVariables) };
  }

  #aboutVariables(target: Target): string[] {
    const passed = Object.keys(this.#passedTo(target));
    const { passEnv, withheld } = this.defaults.of(target);
    const missing = passEnv.filter((name) => !passed.includes(name));
    return [
      ...(passed.length > 0 ? [`Commands get ${passed.join(', ')} from the person; output shows stars instead.`] : []),
      ...(missing.length > 0 ? [`pass_env names ${missing.join(', ')}, not set where envhop was started.`] : []),
      ...(withheld.length > 0 ? [`Commands do not get ${withheld.join(', ')}, since an agent chose this image.`] : []),
    ];
  }

  /** The person's setup runs at the top of the project's copy, or in their `cwd`, or else in the thread's folder. */
  #configuredSetup({ target, identity, cwd, workspace, entered }: Place): Setup | undefined {
    const { setup: text, cwd: theirs } = this.defaults.of(target);
    if (!text) return undefined;
    const folder = workspace?.folder ?? theirs ?? entered ?? cwd;
    const key = JSON.stringify([target.id, identity, folder]);
    const setup = this.#configured.get(key) ?? { text, cwd: folder };
    this.#configured.set(key, setup);
    return setup;
  }

  /** A failure is thrown once. It must not keep out a thread that could make what the setup lacks. */
  async #withConfigured(visit: Visit<T>): Promise<Variables> {
    const variables = this.variablesIn(visit.place.target);
    const setup = this.#configuredSetup(visit.place);
    if (!setup) return variables;
    const run = async () => {
      try {
        const cwd = await visit.machine.resolveFolder(setup.cwd);
        return await this.#run(visit, { ...setup, cwd }, 'configured setup', variables);
      } catch (error) {
        if (isFinal(error)) this.agent.tell(visit.thread, messageOf(error).replaceAll('\n', ' '));
        throw error;
      }
    };
    const effect = await this.#once(setup, run).catch((error: unknown) => {
      if (isFinal(error)) this.#effects.set(setup, Promise.resolve(NO_EFFECT));
      throw error;
    });
    return withSetup(variables, effect);
  }

  /** A setup that fails when it is run again is dropped from the thread's place. */
  async #effectOfModelsSetup(visit: Visit<T>, env: Variables): Promise<SetupEffect> {
    const { setup, ...bare } = visit.place;
    if (!setup) return NO_EFFECT;
    return this.#once(setup, () => this.#run(visit, setup, 'earlier setup', env)).catch((error: unknown) => {
      if (!isFinal(error)) throw error;
      this.#effects.delete(setup);
      if (visit.thread.placeIn(bare.target)?.setup === setup) visit.thread.rememberPlace(bare);
      throw nothingRan(error, 'Commands now run without it, until you give env_switch a setup again.');
    });
  }

  #once(setup: Setup, run: () => Promise<SetupEffect>): Promise<SetupEffect> {
    const known = this.#effects.get(setup);
    if (known) return known;
    const effect = run().catch((error: unknown) => {
      this.#effects.delete(setup);
      throw error;
    });
    this.#effects.set(setup, effect);
    return effect;
  }

  async #run(visit: Visit<T>, { text, cwd }: Setup, purpose: CommandRequest['purpose'], env: Variables) {
    const { thread, machine, place, signal, ask } = visit;
    const label = `setup: ${withoutFileContents(text)}`;
    let event = { thread: thread.id, target: place.target.id, action: 'command', detail: label } as const;
    try {
      const request = { place, machine, line: text, cwd, purpose, ask };
      const { decision, ...permitted } = (await this.agent.permitCommand?.(thread, request)) ?? {};
      const started = { ...event, decision };
      event = Object.assign(started, { call: recordStart(started) });
      const spec = { ...permitted, cwd, label, env: { ...permitted.env, ...env }, masked: this.maskedIn(place.target) };
      const effect = await runSetup(machine, text, spec, signal);
      record({ ...event, result: 'exit 0' });
      return effect;
    } catch (error) {
      if (error instanceof AnswersPending) throw error;
      record({ ...event, result: messageOf(error).split('\n', 1)[0] });
      if (!isFinal(error)) throw error;
      throw reworded(
        error,
        `The setup \`${visibleLine(text, 200)}\` failed in ${place.target.id}: ${messageOf(error)}`,
      );
    }
  }
}

/** Whether the same setup would fail again, as it would not after a lost link or an interruption. */
const isFinal = (error: unknown): boolean => hasCode(error, 'failed', 'not-found', 'refused', 'declined');

const nothingRan = (error: unknown, advice: string): EnvhopError =>
  new EnvhopError('refused', `Nothing ran. ${messageOf(error)}\n${advice}`, { cause: error });
