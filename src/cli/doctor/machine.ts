import { accessSync, constants, existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { version } from '../../../package.json';
import { parseArguments } from '../../agents/codex/launch/arguments.ts';
import { planLaunch } from '../../agents/codex/launch/plan.ts';
import { preflight } from '../../agents/codex/launch/preflight.ts';
import { messageOf } from '../../base/error.ts';
import { settingsFile, stateFolder } from '../../base/folders.ts';
import { HOP_KINDS } from '../../hops/kinds.ts';
import { shortNames } from '../../hops/names.ts';
import { readGrants } from '../../policy/grants.ts';
import type { Check } from './check.ts';

/** No thread is started, so Codex never calls it. */
const UNUSED_URL = 'http://127.0.0.1:9/mcp';

export async function* checkMachine(): AsyncGenerator<Check> {
  yield { subject: 'envhop', state: 'ok', detail: `${version}, on Node ${process.versions.node}` };
  yield await attempt('settings', 'fail', checkSettings);
  yield await attempt('state', 'fail', checkState);
  yield checkClients();
  // envhop is of use without either agent.
  yield await attempt('codex', 'note', checkCodex);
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

function checkSettings(): string {
  const { size } = shortNames();
  return `${settingsFile()} (${existsSync(settingsFile()) ? `short names: ${size}` : 'none, so the defaults hold'})`;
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

/** Makes the very choice that `envhop codex` would. */
async function checkCodex(): Promise<string> {
  const args = parseArguments([]);
  const { binary, version } = await preflight(args, planLaunch(args), UNUSED_URL);
  return `${version}, ${binary.pinned ? 'the one installed with envhop' : 'your own'}: ${binary.command}`;
}

function onPath(program: string): string | undefined {
  const paths = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, program));
  return paths.find((path) => existsSync(path));
}
