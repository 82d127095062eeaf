import type { Machine } from '../machine/machine.ts';
import type { Rules } from './formats/rules.ts';
import type { Project } from './project.ts';

/** What every action on a worker is given. */
export interface Coordinator {
  readonly project: Project;
  readonly rules: Rules;
  /** Returns the target's machine, if whoever runs this command may use it. */
  machineFor(target: string): Promise<Machine>;
  /** For the person, on stderr. */
  tell(note: string): void;
}
