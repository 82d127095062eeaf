import { accessSync, constants, existsSync, realpathSync, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { findPinnedPackage, packageBeside, providePinnedPackage } from '../install/pinned-package.ts';
import { hostPlatform } from '../runtime/platform.ts';

export interface CodexBinary {
  /** What the person would run. */
  readonly command: string;
  /** The folder with the native program and its helpers, if this install has one. */
  readonly packageFolder: string | undefined;
  /** It is envhop's own, and not the one on PATH. */
  readonly pinned: boolean;
}

/** What is on this machine: the user's own `codex` first, then the pinned one. */
export function findCodexes(): CodexBinary[] {
  const [own, pinned] = [findOwnCodex(), findPinnedPackage()];
  return [...(own ? [own] : []), ...(pinned && pinned !== own?.packageFolder ? [pinnedBinary(pinned)] : [])];
}

/** The same, but the pinned one is fetched if the caller comes to it. */
export async function* codexCandidates(): AsyncGenerator<CodexBinary> {
  const own = findOwnCodex();
  if (own) yield own;
  const pinned = await fetchPinnedCodex();
  if (pinned.packageFolder !== own?.packageFolder) yield pinned;
}

/** For work that any Codex can do. */
export const provideCodex = async (): Promise<CodexBinary> => findOwnCodex() ?? fetchPinnedCodex();

/** Fetches nothing if it is here already. */
export const fetchPinnedCodex = async (): Promise<CodexBinary> => pinnedBinary(await providePinnedPackage());

/** Skips npm's launcher, which costs a start of Node. */
export const nativeProgram = ({ command, packageFolder }: CodexBinary): string =>
  packageFolder ? join(packageFolder, 'bin/codex') : command;

const pinnedBinary = (packageFolder: string): CodexBinary => ({
  command: join(packageFolder, 'bin/codex'),
  packageFolder,
  pinned: true,
});

function findOwnCodex(): CodexBinary | undefined {
  const command = (process.env.PATH ?? '')
    .split(delimiter)
    .filter(isAbsolute)
    .map((folder) => join(folder, 'codex'))
    .find(isProgram);
  return command ? { command, packageFolder: packageFolderOf(realpathSync(command)), pinned: false } : undefined;
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function packageFolderOf(program: string): string | undefined {
  const platform = hostPlatform();
  if (platform && program.endsWith('/bin/codex.js')) return packageBeside(program, platform);
  const folder = join(program, '../..');
  return existsSync(join(folder, 'codex-package.json')) ? folder : undefined;
}
