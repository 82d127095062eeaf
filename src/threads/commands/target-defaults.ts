import { EnvhopError, messageOf, reworded } from '../../base/error.ts';
import { settingsFile } from '../../base/folders.ts';
import { plainLine } from '../../base/text.ts';
import { readSettings } from '../../config/settings.ts';
import type { TargetTable } from '../../config/target-settings.ts';
import { resolvePattern } from '../../hops/names.ts';
import { matches, type Pattern } from '../../hops/pattern.ts';
import { LOCAL, type Target } from '../../hops/target.ts';
import type { Machine } from '../../machine/machine.ts';
import { runsAgentsImage } from '../leases/passed-variables.ts';

/** What the person's `[targets."PATTERN"]` tables say of each target. They are read once, at the launch. */
export class TargetDefaults {
  readonly #tables = readSettings().targets.map((table) => ({ ...table, pattern: patternOf(table) }));

  /** `identityOf` says what a target's id meant when its link last opened. */
  constructor(private readonly identityOf?: (target: Target) => string | undefined) {}

  /**
   * The first matching table that has a `cwd` gives it, and likewise `setup`. `pass_env` adds up, but is `withheld` from
   * an image that an agent chose.
   */
  of(target: Target): Omit<TargetTable, 'pattern'> & { readonly withheld: readonly string[] } {
    const tables = this.#tables.filter(({ pattern }) => matches(pattern, target.id));
    const names = [...new Set(tables.flatMap(({ passEnv }) => passEnv))];
    const isWithheld = names.length > 0 && runsAgentsImage(target, this.identityOf?.(target));
    return {
      cwd: tables.find(({ cwd }) => cwd !== undefined)?.cwd,
      setup: tables.find(({ setup }) => setup !== undefined)?.setup,
      passEnv: isWithheld ? [] : names,
      withheld: isWithheld ? names : [],
    };
  }

  /** Finds a folder on a first visit. One that is given in full does not need the configured one to be there. */
  async folderAt(machine: Machine, landing: string, folder: string): Promise<string> {
    return machine.resolveFolder(folder, /^[/~]/.test(folder) ? landing : await this.firstFolder(machine, landing));
  }

  /** Where a thread starts on its first visit. `landing` is where the last hop lands. */
  async firstFolder(machine: Machine, landing: string): Promise<string> {
    const { cwd } = this.of(machine.target);
    if (cwd === undefined) return landing;
    return machine.resolveFolder(cwd, landing).catch((error: unknown) => {
      if (machine.failure) throw error;
      throw reworded(error, `${messageOf(error)} It is the cwd for this target in ${settingsFile()}.`);
    });
  }
}

function patternOf({ pattern: text }: TargetTable): Pattern {
  try {
    const pattern = resolvePattern(text);
    if (pattern !== LOCAL.id) return pattern;
    throw new EnvhopError('invalid-settings', 'local has the folder and variables that you start envhop with.');
  } catch (error) {
    const where = `${settingsFile()}, under [targets."${plainLine(text, 80)}"]`;
    throw new EnvhopError('invalid-settings', `${where}: ${messageOf(error)}`, { cause: error });
  }
}
