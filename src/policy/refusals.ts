import { EnvhopError } from '../base/error.ts';
import type { Target } from '../hops/target.ts';

/** `lapse` says why a grant that matches holds no more. */
export const notGranted = ({ id }: Target, lapse?: string): EnvhopError =>
  new EnvhopError(
    'not-granted',
    `${lapse ? `${lapse} ` : ''}Entering ${id} needs a grant, which only the person can give: ` +
      `they run \`envhop allow '${id}'\`, or start with --allow '${id}'.`,
  );

export const creationNotGranted = ({ id }: Target, lapse?: string): EnvhopError =>
  new EnvhopError(
    'not-granted',
    `${lapse ? `${lapse} ` : ''}Creating a lease in ${id} needs a grant, which only the person can give: ` +
      `they run \`envhop allow --create '${id}'\`, or start with --create '${id}'.`,
  );

export const denied = ({ id }: Target): EnvhopError =>
  new EnvhopError(
    'denied',
    `The person has denied ${id}. Do not reach it another way; \`envhop grants\` shows them the rule.`,
  );

export const declined = (what: string): EnvhopError =>
  new EnvhopError('declined', `The person said no to ${what}. Do not try another way; ask them how to go on.`);

/** An MCP client that runs unattended declines each question by itself, with the very reply that a person's no has. */
const byClient = (what: string, grant: string): EnvhopError =>
  new EnvhopError(
    'declined',
    `The client declined the question about ${what}: its user said no, or it asked nobody. ` +
      `Do not try another way; ask the person how to go on. They can allow it with \`envhop allow ${grant}\`.`,
  );

export const declinedByClient = ({ id }: Target): EnvhopError => byClient(`entering ${id}`, `'${id}'`);

export const creationDeclinedByClient = ({ id }: Target): EnvhopError =>
  byClient(`creating a lease in ${id}`, `--create '${id}'`);
