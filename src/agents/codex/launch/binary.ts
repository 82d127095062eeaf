import { existsSync, realpathSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { optionalDependencies } from '../../../../package.json';
import { hostPlatform } from '../runtime/platform.ts';

export interface CodexBinary {
  /** What the person would run. */
  readonly command: string;
  /** The folder with the native program and its helpers, if this install has one. */
  readonly packageFolder: string | undefined;
  readonly pinned: boolean;
}

export const INSTALL_CODEX = `npm install -g @openai/codex@${optionalDependencies['@openai/codex']}`;

/** The user's own `codex` first, then the one that was installed with envhop. */
export function findCodexes(): CodexBinary[] {
  const own = (process.env.PATH ?? '')
    .split(delimiter)
    .filter(isAbsolute)
    .map((folder) => join(folder, 'codex'))
    .find((path) => existsSync(path) && statSync(path).isFile());
  const pinned = resolveFrom(import.meta.url, '@openai/codex/bin/codex.js');
  const commands = own && pinned && realpathSync(own) === pinned ? [own] : [own, pinned];
  return commands
    .filter((command) => command !== undefined)
    .map((command) => ({ command, packageFolder: packageFolderOf(realpathSync(command)), pinned: command !== own }));
}

/** Skips npm's launcher, which costs a start of Node. */
export const nativeProgram = ({ command, packageFolder }: CodexBinary): string =>
  packageFolder ? join(packageFolder, 'bin/codex') : command;

function packageFolderOf(program: string): string | undefined {
  const platform = hostPlatform();
  const manifest =
    platform && program.endsWith('/bin/codex.js')
      ? resolveFrom(program, `@openai/codex-${platform.npm}/vendor/${platform.triple}/codex-package.json`)
      : join(program, '../../codex-package.json');
  return manifest && existsSync(manifest) ? dirname(manifest) : undefined;
}

function resolveFrom(file: string, specifier: string): string | undefined {
  try {
    return createRequire(file).resolve(specifier);
  } catch {
    return undefined;
  }
}
