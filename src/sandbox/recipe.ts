// What a sandbox is created from: what the person gives, or else what it was last created from.
import * as z from 'zod';
import { quote } from '../base/quote.ts';
import { addFlags, flagNames, withoutSecrets } from './docker-flags.ts';

export const recipeSchema = z.object({
  image: z.string().optional(),
  workspace: z.string().optional(),
  /** Only their names. Values can be secrets. */
  variables: z.array(z.string()).default([]),
  /** Those that hold no secret. Absent where envhop 0.1.0 wrote the file. */
  dockerArgs: z.array(z.string()).optional(),
  /** Names for the other flags. */
  dropped: z.array(z.string()).optional(),
});

export type Recipe = z.infer<typeof recipeSchema>;

export interface Choices {
  readonly image: string | undefined;
  readonly workspace: string | undefined;
  readonly dockerArgs: readonly string[];
  readonly variables: readonly string[];
}

export interface Creation extends Choices {
  readonly image: string;
  /** Flags of an earlier creation that were not stored, and are not given now. */
  readonly missing: readonly string[];
  /** What the person should know about the choices that they did not make just now. */
  readonly notes: readonly string[];
}

/** An image that is given starts afresh. Without one the recipe holds, and the other choices are laid over it. */
export function planCreation(given: Choices, recipe: Recipe | undefined): Creation | undefined {
  if (given.image !== undefined) return { ...given, image: given.image, missing: [], notes: [] };
  if (recipe?.image === undefined) return undefined;
  const workspace = given.workspace ?? recipe.workspace;
  const dockerArgs = addFlags(recipe.dockerArgs ?? [], given.dockerArgs);
  const missing = (recipe.dropped ?? []).filter((name) => !flagNames(given.dockerArgs).includes(name));
  const notes = [
    workspace ? `Its workspace is ${workspace}.` : 'It has no workspace.',
    dockerArgs.length > 0 && `Docker's flags: ${describeFlags(dockerArgs)}.`,
    missing.length > 0 && `It now lacks what was not stored, since it could hold a secret: ${missing.join(', ')}.`,
    !recipe.dockerArgs && 'An older envhop created it, and stored no --docker-arg that it may have had.',
  ];
  const variables = [...new Set([...recipe.variables, ...given.variables])];
  return {
    image: recipe.image,
    workspace,
    dockerArgs,
    variables,
    missing,
    notes: notes.filter((note) => note !== false),
  };
}

/** `folder` is where Docker ran. */
export function recipeOf({ image, workspace, variables, dockerArgs, missing }: Creation, folder: string): Recipe {
  const { kept, dropped } = withoutSecrets(dockerArgs, folder);
  return { image, workspace, variables: [...variables], dockerArgs: kept, dropped: [...missing, ...dropped] };
}

function describeFlags(words: readonly string[]): string {
  const { kept, dropped } = withoutSecrets(words, '/');
  return [...kept.map((word) => (/^[\w./:@=,-]+$/.test(word) ? word : quote(word))), ...dropped].join(' ');
}
