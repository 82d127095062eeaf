// Each line from a waiting envhop is a JSON `LoginMessage`; each line back is an answer, as a JSON string or null.
import { join } from 'node:path';
import { stateFolder } from '../../base/folders.ts';
import type { Notice, Question } from './person.ts';

export type LoginMessage =
  | { readonly question: Question }
  | { readonly notice: Notice }
  | { readonly target: string; readonly problem?: string };

/** Newest first. Version 1 has no `notice`, and is otherwise the same. */
export const MESSAGE_VERSIONS = ['2', '1'] as const;

/** Holds a link to the socket of each envhop that waits. */
export const loginsFolder = (version: string = MESSAGE_VERSIONS[0]): string => join(stateFolder(), 'logins', version);
