import { hasCode, messageOf, reworded } from '../base/error.ts';
import { visibleLine } from '../base/visible.ts';
import type { Target } from '../hops/target.ts';
import type { Machine } from '../machine/machine.ts';
import { runSetup, withSetup } from '../machine/setup.ts';
import { TargetDefaults } from '../threads/commands/target-defaults.ts';

export interface EnvironmentRequest {
  /** What the target's id meant when its link opened. */
  readonly identity: string;
  /** Where the setup runs. */
  readonly cwd: string;
  readonly runsSetup: boolean;
  /** Completes "To run without it, …" after a setup has failed. */
  readonly howToSkip: string;
  readonly signal: AbortSignal;
  say(message: string): void;
}

/** What the person's `[targets."PATTERN"]` tables give a command: their setup, and the variables of `pass_env`. */
export function settingsFor({ target, identity }: { readonly target: Target; readonly identity: string }) {
  const { setup, passEnv } = new TargetDefaults(() => identity).of(target);
  const passed: Record<string, string> = {};
  const notes = [];
  for (const name of passEnv) {
    const value = process.env[name];
    if (value === undefined) notes.push(`pass_env names ${name}, which is not set here.`);
    else passed[name] = value;
  }
  return { setup, passed, notes };
}

/** Runs the setup, and returns what to start each command with. */
export async function commandEnvironment(machine: Machine, request: EnvironmentRequest) {
  const { identity, cwd, runsSetup, howToSkip, signal, say } = request;
  const { setup, passed, notes } = settingsFor({ target: machine.target, identity });
  for (const note of notes) say(note);
  // With no terminal, Python would hold its output back until it has 8 kB.
  const env = { PYTHONUNBUFFERED: '1', ...passed };
  const masked = Object.values(passed);
  if (!setup || !runsSetup) return { env, masked };
  const spec = { env, masked, cwd, label: 'setup' };
  const effect = await runSetup(machine, setup, spec, signal).catch((error: unknown) => {
    if (!hasCode(error, 'failed')) throw error;
    const what = `Nothing ran: the setup \`${visibleLine(setup, 200)}\` failed in ${machine.target.id}`;
    throw reworded(error, `${what}: ${messageOf(error)}\nTo run without it, ${howToSkip}.`);
  });
  if (effect.problem) say(effect.problem);
  return { env: withSetup(env, effect), masked };
}
