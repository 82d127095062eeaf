import { accessSync, constants, mkdtempSync, rmSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { claimFolder } from './owner.ts';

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
  if (sockets) return sockets;
  const base = [process.env.XDG_RUNTIME_DIR, tmpdir()].filter(suitsSockets).find(isWritable) ?? '/tmp';
  const folder = mkdtempSync(join(base, 'envhop-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  claimFolder(folder);
  sockets = folder;
  return folder;
}

/** A socket's path holds about 100 bytes, and ssh reads `%`, quotes and spaces in it as syntax. */
export function suitsSockets(folder: string | undefined): folder is string {
  return /^\/[\w./-]{1,55}$/.test(folder ?? '');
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
