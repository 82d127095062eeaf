import { formatDuration } from '../../base/duration.ts';
import { EnvhopError } from '../../base/error.ts';
import { resolveTarget } from '../../hops/names.ts';
import { checkLease, expiryOf } from '../../leases/check.ts';
import { creatorOf } from '../../leases/engines.ts';
import { type Lease, leaseNamed, readLeases } from '../../leases/records.ts';
import { removeIfSpent } from '../../leases/tidy.ts';
import { typedId } from '../../leases/wording.ts';
import type { Machines } from '../../machine/machines.ts';
import { printColumns } from '../columns.ts';
import type { Command } from '../command.ts';
import { mayUse } from '../leases/find.ts';
import { withMachines } from '../linking.ts';
import { printJson, warn } from '../print.ts';
import { refuseUnquotedTarget } from '../redirect.ts';

interface Row {
  readonly lease: Lease;
  /** Why its engine could not be asked. */
  readonly problem?: string;
}

export function declare(command: Command): void {
  command
    .description(
      'Lists the leases that were created from this machine, as their engines see them now. One that it has ' +
        'listed as stopped before is removed, if nothing is left to pull.',
    )
    .argument('[target]', 'Only those that were created there')
    .option('--json', 'Print an array of {id, host, engine, image, gpus, template, state, reason, hasWork, …}')
    .runs(list);
}

function list(text: string | undefined, options: { json?: true }): Promise<number> {
  refuseUnquotedTarget();
  const target = text === undefined ? undefined : resolveTarget(text).id;
  const problems = new Set<string>();
  const known = readLeases((problem) => problems.add(problem)).filter(
    ({ id, host, state }) => state !== 'ended' && [undefined, host, id].includes(target),
  );
  return withMachines(async (machines) => {
    const allowed = await Promise.all(known.map(mayUse));
    const rows = await Promise.all(known.filter((_, index) => allowed[index]).map((lease) => look(machines, lease)));
    for (const { problem } of rows) if (problem) problems.add(problem);
    if (options.json) printJson(rows.map(asJson));
    else if (rows.length > 0) printTable(rows);
    else if (problems.size === 0) console.log('There are no leases. Create one with: envhop new TARGET --image IMAGE');
    for (const problem of problems) warn(problem);
    return problems.size > 0 ? 1 : 0;
  });
}

async function look(machines: Machines, known: Lease): Promise<Row> {
  try {
    const lease = await checkLease(machines, known);
    // The person hears once that it has stopped, and can still copy out what no pull brings.
    return { lease: known.state === 'stopped' ? await removeIfSpent(machines, lease) : lease };
  } catch (error) {
    if (!(error instanceof EnvhopError)) throw error;
    return { lease: known, problem: error.message };
  }
}

function asJson({ lease, problem }: Row) {
  const { id, host, engine, spec, template, reason, hasWork, since, ttlSeconds, idleSeconds, createdBy, owner } = lease;
  const fields = {
    ...{ id, host, engine, image: spec.image, gpus: spec.gpus, template },
    ...{
      state: problem ? 'unknown' : lease.state,
      reason,
      hasWork,
      created: since,
      expires: expiryOf(lease),
      ttlSeconds,
    },
    ...{ idleSeconds, createdBy, owner },
  };
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, value ?? null]));
}

function printTable(rows: readonly Row[]): void {
  const cells = rows.map(({ lease, problem }) => {
    const { id, spec, template, state, idleSeconds } = lease;
    const left = Math.max(0, (expiryOf(lease).getTime() - Date.now()) / 1000);
    const limits = [formatDuration(left), formatDuration(idleSeconds)];
    const what = spec.image ?? template ?? spec.partition ?? '-';
    return [id, problem ? 'unknown' : state, what, spec.gpus ?? '-', ...(state === 'running' ? limits : ['-', '-'])];
  });
  printColumns([['ID', 'STATE', 'IMAGE', 'GPUS', 'LEFT', 'IDLE LIMIT'], ...cells]);
  const notes = rows.flatMap(({ lease, problem }) => (problem ? [] : (noteOn(lease) ?? [])));
  if (notes.length > 0) console.log(`\n${notes.join('\n')}`);
}

function noteOn(lease: Lease): string | undefined {
  const { name, state, reason, hasWork, engine, host } = lease;
  if (state === 'stopped') {
    const kept = hasWork ? 'It is kept, and holds changes that are not home' : 'It is kept';
    return `${name} has stopped: ${reason}. ${kept}. To pull and remove it: envhop rm ${typedId(lease)}`;
  }
  if (state !== 'ended') return undefined;
  const isOnHost = creatorOf(engine).sharesFiles && leaseNamed(name);
  return `${name} has ended: ${reason}.${isOnHost ? ` Its files are still on ${host}, for envhop pull.` : ''}`;
}
