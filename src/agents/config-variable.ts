import { EnvhopError } from '../base/error.ts';

/** The JSON settings that the person gives an agent in a variable, to which envhop adds its own. */
export function configInVariable(name: string) {
  try {
    return { ...JSON.parse(process.env[name] || '{}') };
  } catch (cause) {
    const message = `envhop adds to ${name}, which is not JSON. Take out its comments and trailing commas.`;
    throw new EnvhopError('invalid-input', message, { cause });
  }
}
