import { accessSync, constants, existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { version } from '../../../package.json';
import { fetchPinnedCodex } from '../../agents/codex/launch/binary.ts';
import { describeCodex } from '../../agents/codex/launch/describe.ts';
import { messageOf } from '../../base/error.ts';
import { settingsFile, stateFolder } from '../../base/folders.ts';
import { isTracing, traceFile } from '../../base/trace.ts';
import { HOP_KINDS } from '../../hops/kinds.ts';
import { shortNames } from '../../hops/names.ts';
import { readGrants } from '../../policy/grants.ts';
import type { Check } from './check.ts';
import { checkSshHosts } from './ssh-hosts.ts';

export async function* checkThisMachine({ fetch = false }): AsyncGenerator<Check> {
  yield { subject: 'envhop', state: 'ok', detail: `${version}, on Node ${process.versions.node}` };
  const wrongNames: Check[] = [];
  yield await attempt('settings', 'fail', () =>
    checkSettings((detail) => wrongNames.push({ subject: 'names', state: 'fail', detail })),
  );
  yield* wrongNames;
  yield* checkMisplacedSettings();
  yield await attempt('state', 'fail', checkState);
  yield checkTrace();
  yield checkClients();
  yield* checkSshHosts();
  if (fetch) yield await attempt('fetch', 'fail', async () => (await fetchPinnedCodex()).command);
  // envhop is of use without either agent.
  yield await attempt('codex', 'note', describeCodex);
  const claude = onPath('claude');
  yield {
    subject: 'claude',
    state: claude ? 'ok' : 'note',
    detail: claude ?? 'not on PATH; only `envhop claude` needs it',
  };
}

async function attempt(
  subject: string,
  otherwise: Check['state'],
  check: () => string | Promise<string>,
): Promise<Check> {
  try {
    return { subject, state: 'ok', detail: await check() };
  } catch (error) {
    return { subject, state: otherwise, detail: messageOf(error) };
  }
}

function checkSettings(onWrongName: (message: string) => void): string {
  const { size } = shortNames(onWrongName);
  return `${settingsFile()} (${existsSync(settingsFile()) ? `short names: ${size}` : 'none, so the defaults hold'})`;
}

/** Places where people put their settings, and where envhop does not look. */
function* checkMisplacedSettings(): Generator<Check> {
  const [file, home] = [settingsFile(), homedir()];
  if (existsSync(file)) return;
  const folders = [
    stateFolder(),
    ...['.config/envhop', '.envhop', 'Library/Application Support/envhop'].map((name) => join(home, name)),
  ];
  const others = [...folders.map((folder) => join(folder, 'config.toml')), `${file}.txt`, `${dirname(file)}.toml`];
  for (const other of new Set(others.filter((path) => existsSync(path)))) {
    yield {
      subject: 'settings',
      state: 'note',
      detail: `${other} is not read`,
      advice: `To use it, move it to ${file}.`,
    };
  }
}

function checkTrace(): Check {
  const state = isTracing() ? 'on' : 'off; ENVHOP_DEBUG=1 turns it on';
  return { subject: 'trace', state: 'ok', detail: `${traceFile()} (${state})` };
}

function checkState(): string {
  let folder = stateFolder();
  while (!existsSync(folder)) folder = dirname(folder);
  accessSync(folder, constants.W_OK);
  return `${stateFolder()} (grants: ${readGrants().length})`;
}

function checkClients(): Check {
  const clients = [...new Set(HOP_KINDS.map((kind) => kind.parse(kind.example).client))];
  const [found, missing] = [clients.filter(onPath), clients.filter((client) => !onPath(client))];
  const detail = `${found.join(', ') || 'none'}${missing.length > 0 ? ` (not on PATH: ${missing.join(', ')})` : ''}`;
  return { subject: 'clients', state: found.length > 0 ? 'ok' : 'note', detail };
}

function onPath(program: string): string | undefined {
  const paths = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, program));
  return paths.find((path) => existsSync(path));
}
