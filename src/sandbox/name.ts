import { EnvhopError } from '../base/error.ts';
import { plainLine } from '../base/text.ts';

/** Names both a container and one folder. */
export type SandboxName = string & { readonly brand: 'SandboxName' };

export const isSandboxName = (text: string): text is SandboxName => /^[a-zA-Z0-9][\w.-]{0,127}$/.test(text);

export function parseSandboxName(text: string): SandboxName {
  if (isSandboxName(text)) return text;
  throw new EnvhopError(
    'invalid-input',
    `"${plainLine(text, 80)}" is not a sandbox's name. A name is never a path: it starts with a letter or digit, ` +
      'and has up to 128 letters, digits, "_", "." and "-".',
  );
}
