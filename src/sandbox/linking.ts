import { randomUUID } from 'node:crypto';
import { EnvhopError } from '../base/error.ts';
import { quote } from '../base/quote.ts';
import { plainLine } from '../base/text.ts';
import type { Machine } from '../machine/machine.ts';
import { linkHistory } from '../machine/sandboxes.ts';
import { ELSEWHERE, INSIDE } from './container.ts';
import type { Host } from './host.ts';
import type { Store } from './store.ts';

/** Links the agents' conversations in a sandbox to its store, having shown that they will reach the host. */
export async function linkStore(host: Host, store: Store, inside: Machine): Promise<void> {
  await proveMount(host, store, inside);
  await runLinkScript(inside, 'link', `Nothing ran. To look inside: ${quote('envhop', 'shell', inside.target.id)}`);
}

/** Brings the store up to date with anything that has taken the place of a link. */
export function saveToStore(inside: Machine): Promise<void> {
  return runLinkScript(inside, 'save', 'The container still holds what was not saved.');
}

async function runLinkScript(inside: Machine, verb: 'link' | 'save', ending: string): Promise<void> {
  const complaint = await linkHistory(inside, verb, INSIDE.store);
  if (complaint === undefined) return;
  const faults = complaint.split('\n', 10).map((line) => `  ${plainLine(line, 500)}`);
  throw new EnvhopError('failed', [`In ${inside.target.id}:`, ...faults, ending].join('\n'));
}

/** The sandbox makes a folder, and the host removes it. `rmdir` follows no symlink. */
async function proveMount(host: Host, store: Store, inside: Machine): Promise<void> {
  const probe = `.probe-${randomUUID()}`;
  const made = await inside.run(['mkdir', `${INSIDE.store}/${probe}`]);
  if (made.status === 0 && (await host.machine.run(['rmdir', `${store.path}/${probe}`])).status === 0) return;
  await inside.run(['rmdir', `${INSIDE.store}/${probe}`]);
  const fault =
    made.status === 0
      ? 'what it writes does not arrive there'
      : `it cannot write there (${plainLine(made.stderr)}). Check the folder's owner and the disk's free space`;
  throw new EnvhopError(
    'failed',
    `Nothing ran: the sandbox ${store.name} would not keep conversations in ${plainLine(store.path)} on ` +
      `${host.machine.target.id}, as ${fault}. ${ELSEWHERE}`,
  );
}
