import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { machine, type } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { EnvhopError, reworded } from '../../../base/error.ts';
import { traceDropped } from '../../../base/trace.ts';
import { hostPlatform, type Platform } from '../runtime/platform.ts';
import { downloadFolder, hasFiles, markInUse } from './downloads.ts';
import { PINNED_VERSION } from './pinned.ts';

export const FETCH_COMMAND = 'envhop doctor --fetch';

/** The pinned Codex's folder on this machine: the one in a clone's node_modules, or else the one that was fetched. */
export function findPinnedPackage(): string | undefined {
  const platform = hostPlatform('full');
  if (!platform) return undefined;
  const launcher = join(envhopFolder(), 'node_modules/@openai/codex/bin/codex.js');
  const installed = existsSync(launcher) && packageBeside(realpathSync(launcher), platform);
  if (installed && versionOf(installed) === PINNED_VERSION && hasFiles(installed, platform)) return installed;
  const fetched = downloadFolder(PINNED_VERSION, platform);
  if (!hasFiles(fetched, platform)) return undefined;
  markInUse(fetched);
  return fetched;
}

/** The same, fetched with progress on stderr if it is not here. */
export async function providePinnedPackage(): Promise<string> {
  const found = findPinnedPackage();
  if (found) return found;
  const platform = hostPlatform('full');
  if (!platform) throw new EnvhopError('unsupported', `envhop has no Codex for ${type()} on ${machine()}.`);
  const advice = `Run \`${FETCH_COMMAND}\` when npm can reach its registry. After that, no network is needed to start Codex.`;
  const { download } = await import('./download.ts');
  const progress = progressOnStderr();
  try {
    return await download({ version: PINNED_VERSION, platform, advice, report: progress.show });
  } catch (error) {
    throw error instanceof EnvhopError ? reworded(error, error.message.replace(/^c/, 'C')) : error;
  } finally {
    progress.end();
  }
}

/** Only its own node_modules counts. Node would also look in every folder above, which may be anyone's. */
function envhopFolder(): string {
  let folder = dirname(fileURLToPath(import.meta.url));
  while (!existsSync(join(folder, 'package.json')) && folder !== dirname(folder)) folder = dirname(folder);
  return folder;
}

/** The folder of the native program that npm installed where `file` can import it. */
export function packageBeside(file: string, { npm, triple }: Platform): string | undefined {
  try {
    return dirname(createRequire(file).resolve(`@openai/codex-${npm}/vendor/${triple}/codex-package.json`));
  } catch (error) {
    traceDropped("finding Codex's native program", error);
    return undefined;
  }
}

export function versionOf(packageFolder: string): unknown {
  try {
    return JSON.parse(readFileSync(`${packageFolder}/codex-package.json`, 'utf8')).version;
  } catch (error) {
    traceDropped("reading a Codex package's version", error);
    return undefined;
  }
}

const LOG_EVERY_MS = 10_000;

/** A terminal gets one line, drawn again in place. A log gets each step, and a count now and then. */
function progressOnStderr(): { show(progress: string): void; end(): void } {
  const { stderr } = process;
  let last = { step: '', time: 0 };
  return {
    show(progress) {
      const line = `envhop: ${progress}`;
      if (stderr.isTTY) return void stderr.write(`\r${line.slice(0, (stderr.columns || 80) - 1)}\x1b[K`);
      const [step = ''] = progress.split(':');
      if (step === last.step && Date.now() - last.time < LOG_EVERY_MS) return;
      last = { step, time: Date.now() };
      stderr.write(`${line}\n`);
    },
    end: () => void (stderr.isTTY && stderr.write('\r\x1b[K')),
  };
}
