import { accessSync, constants, lstatSync, mkdirSync, mkdtempSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { claimFolder } from './owner.ts';
import { thisProcess } from './this-process.ts';

export const stateFolder = (): string => envhopFolder('XDG_STATE_HOME', '.local/state');

export const settingsFile = (): string => join(envhopFolder('XDG_CONFIG_HOME', '.config'), 'config.toml');

function envhopFolder(xdgVariable: string, fallback: string): string {
  const { ENVHOP_HOME: home, [xdgVariable]: base } = process.env;
  if (home) return resolve(home);
  return join(base && isAbsolute(base) ? base : join(homedir(), fallback), 'envhop');
}

let sockets: string | undefined;

/** This process's private folder for sockets, removed when it exits. */
export function socketFolder(): string {
  if (sockets) return isPrivateFolder(sockets) ? sockets : makeAgain(sockets);
  const base =
    [process.env.XDG_RUNTIME_DIR ?? tmpdir(), tmpdir()]
      .filter((one) => suitsSockets(`${one}/envhop-XXXXXX`))
      .find(isWritable) ?? '/tmp';
  const folder = mkdtempSync(join(base, 'envhop-'));
  thisProcess.removeAtExit(folder);
  claimFolder(folder);
  sockets = folder;
  return folder;
}

export function isPrivateFolder(path: string): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats?.isDirectory() === true && stats.uid === process.getuid?.() && (stats.mode & 0o077) === 0;
}

/** Something has emptied the temporary folder. This fails if another account has taken the name since. */
function makeAgain(folder: string): string {
  mkdirSync(folder, { mode: 0o700 });
  thisProcess.removeAtExit(folder);
  claimFolder(folder);
  return folder;
}

/**
 * A socket's path holds 103 bytes on a Mac. Its name takes 9 of them, and ssh adds 17 while it makes it.
 * ssh also reads `%`, quotes and spaces in it as syntax.
 */
export function suitsSockets(folder: string): boolean {
  return /^\/[\w./-]{1,76}$/.test(folder);
}

// After `su`, XDG_RUNTIME_DIR still names the first user's folder.
function isWritable(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
