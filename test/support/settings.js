import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export function writeSettings({ env }, text) {
  mkdirSync(env.ENVHOP_HOME, { recursive: true });
  writeFileSync(join(env.ENVHOP_HOME, 'config.toml'), text);
}

/** The commands in the audit log that have ended, each as "TARGET DETAIL: DECISION, RESULT". */
export async function loggedCommands({ envhop }) {
  const events = (await envhop(['log', '--json'])).stdout.trim().split('\n').map(JSON.parse);
  return events
    .filter(({ action, result }) => action === 'command' && result !== 'not ended yet')
    .map(
      ({ target, detail, decision, result }) => `${target} ${detail}: ${[decision, result].filter(Boolean).join(', ')}`,
    );
}
