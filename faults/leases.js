// Breaks `envhop new` and `envhop rm` at random points. No container may be made twice, run past its limit, be unknown
// to envhop, or go before its work is home. The engine is asked directly.
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { unique } from '../lab/lab.js';
import { CUT, INTERRUPT, KILL_ENVHOP, KILL_SSH } from './faults.js';
import { envhop, envhopOutput, sh, startAs } from './processes.js';
import { lasting } from './waiting.js';

const SHORT_TTL_SECONDS = 10;
/** What the manual promises. */
const LATE_SECONDS = 60;
const LEASE_FAULTS = { [CUT]: 1, [KILL_SSH]: 1, [KILL_ENVHOP]: 1, [INTERRUPT]: 1 };

const containers = async (label, all = '--all') =>
  (await sh(`docker ps ${all} --filter label=${label} --format '{{.Names}}'`)).split('\n').filter(Boolean);

export async function runLeases(lane, bed) {
  const bedLabel = unique('bed');
  const inProject = (file) => join(bed.user.project, file);
  writeFileSync(inProject('notes.txt'), 'one\n');
  const newArguments = (label, ...flags) => [
    ...['new', bed.wire.id, '--image=busybox', '--network=none'],
    ...[`--flag=--label=${bedLabel}`, `--flag=--label=${label}`, ...flags],
  ];

  async function runStruck(args) {
    const { pid, ended } = startAs(bed.user, ['envhop', ...args]);
    const result = ended.then(({ code, stdout, stderr }) => `exit ${code}\n${stdout}${stderr}`);
    const isSuccess = (said) => said.startsWith('exit 0');
    const { fault } = await lane.strike(result, { scene: { bed, pid }, isSuccess, earliest: 1 / 3 });
    // What was already on its way to the engine has then taken effect.
    lane.check(await bed.findLeftProcesses());
    return { ...(await ended), fault };
  }

  async function strikeCreation(label) {
    const { code, stdout, fault } = await runStruck(newArguments(label, `--ttl=${SHORT_TTL_SECONDS}s`));
    const [made, id] = [await containers(label), stdout.trim()];
    lane.check(
      made.length > 1 && `it made ${made}`,
      (code === 0 || id) && !made.some((name) => id.endsWith(name)) && `it printed "${id}", which is not there`,
      fault === INTERRUPT && !id && made.length > 0 && `it left ${made}`,
    );
  }

  async function strikeEnding(label) {
    const id = await envhopOutput(bed, ...newArguments(label));
    const { folder } = JSON.parse(await envhopOutput(bed, 'push', id, '--json'));
    const [name, file] = [id.split(':').at(-1), `result-${label}`];
    await sh(`docker exec ${name} touch ${folder}/${file}${lane.random() < 0.5 ? ` && docker stop ${name}` : ''}`);
    const { code } = await runStruck(['rm', id]);
    const isThere = async () => (await containers(label)).length > 0;
    const wasThere = await isThere();
    lane.check(
      !wasThere && !existsSync(inProject(file)) && 'its work is lost',
      code === 0 && wasThere && 'it succeeded, and the container is there',
    );
    const again = code === 0 ? undefined : await envhop(bed, 'rm', id);
    lane.check(
      await lasting(async () => (await isThere()) && `a second rm left the container: ${again?.stderr}`),
      !existsSync(inProject(file)) && `a second rm lost its work: ${again?.stderr}`,
    );
    rmSync(inProject(file), { force: true });
  }

  const works = { '`envhop new`': strikeCreation, '`envhop rm`': strikeEnding };
  for (const { work } of lane.rounds(Object.keys(works), () => LEASE_FAULTS)) await works[work](unique('lease'));

  const findAny = async (problem, all) => {
    const names = await containers(bedLabel, all);
    return names.length > 0 && `${names} ${problem}`;
  };
  // No envhop runs meanwhile.
  lane.check(await lasting(() => findAny('runs past its limit', ''), (SHORT_TTL_SECONDS + LATE_SECONDS) * 1000));
  // The first says that they have stopped, and the second removes them.
  const said = [await envhop(bed, 'leases'), await envhop(bed, 'leases')].map(({ stderr }) => stderr);
  lane.check(await findAny(`is left behind. ${said.join('')}`));
}
