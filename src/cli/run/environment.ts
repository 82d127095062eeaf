import type { Reconnector } from '../../machine/reconnector.ts';
import { TargetDefaults } from '../../threads/commands/target-defaults.ts';

/** What the person's `[targets."PATTERN"]` tables give a run: their setup, and the variables of `pass_env`. */
export function settingsFor({ target, identity }: Reconnector) {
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
