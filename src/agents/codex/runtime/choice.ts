import { EnvhopError, messageOf } from '../../../base/error.ts';
import { settingsFile } from '../../../base/folders.ts';
import type { RuntimeChoice, Settings } from '../../../config/settings.ts';
import { resolvePattern } from '../../../hops/names.ts';
import { matches } from '../../../hops/pattern.ts';
import type { Target } from '../../../hops/target.ts';

/** The flag wins, and then the first pattern in the settings that matches. */
export function runtimeChooser(
  flag: RuntimeChoice | undefined,
  { runtimes }: Settings,
): (target: Target) => RuntimeChoice {
  try {
    const rules = runtimes.map(([text, choice]) => ({ pattern: resolvePattern(text), choice }));
    return ({ id }) => flag ?? rules.find(({ pattern }) => matches(pattern, id))?.choice ?? 'auto';
  } catch (error) {
    throw new EnvhopError('invalid-settings', `${settingsFile()}, under [runtimes]: ${messageOf(error)}`, {
      cause: error,
    });
  }
}
