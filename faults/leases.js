// Breaks `envhop new` and `envhop rm` at random points. No container may be made twice, run past its limit, be unknown
// to envhop, or go before its work is home. The engine is asked directly.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { newUser, unique } from '../lab/lab.js';
import { startWire } from '../lab/wire.js';
import { FAULTS } from './faults.js';
import { seeded } from './random.js';
import { sh } from './test-bed.js';

const HANG_MS = 120_000;
const SHORT_TTL_SECONDS = 10;
/** What the manual promises. */
const LATE_SECONDS = 60;
const INTERRUPT = 'Ctrl-C';

const LEASE_FAULTS = {
  ...Object.fromEntries(['cut the link', 'kill ssh', 'kill envhop'].map((name) => [name, FAULTS[name]])),
  [INTERRUPT]: (_, { child }) => child.kill('SIGINT'),
};

export async function runLeaseLane(seed, tally, count) {
  const random = seeded(seed);
  const bed = { user: newUser(), wire: await startWire('h1', { roundTripMs: 10 }) };
  const [lane, longest, faultNames] = [unique('lane'), {}, Object.keys(LEASE_FAULTS)];
  const inProject = (file) => join(bed.user.project, file);
  writeFileSync(inProject('notes.txt'), 'one\n');

  function start(...args) {
    const child = spawn('envhop', args, { cwd: bed.user.project, env: bed.user.env });
    const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
    return { child, result: ended.then(([stdout, stderr, [code]]) => ({ stdout: stdout.trim(), stderr, code })) };
  }
  const envhop = (...args) => start(...args).result;
  const newArguments = (round, ...flags) => [
    ...['new', bed.wire.id, '--image=busybox', '--network=none'],
    ...[`--flag=--label=${lane}`, `--flag=--label=${lane}-${round}`, ...flags],
  ];
  const containers = async (label, all = '--all') =>
    (await sh(`docker ps ${all} --filter label=${label} --format '{{.Names}}'`)).split('\n').filter(Boolean);

  /** The first run of each command is only timed. `subject` is a word in the arguments of its calls of Docker. */
  async function runStruck(args, subject) {
    const [[command], fault] = [args, faultNames[Math.floor(random() * faultNames.length)]];
    const [started, { child, result }] = [performance.now(), start(...args)];
    // The first third of the time goes to starting.
    const delay = longest[command] ? ((1 + 2 * random()) / 3) * longest[command] : HANG_MS;
    const isStruck = (await Promise.race([result, sleep(delay, undefined, { ref: false })])) === undefined;
    if (isStruck) {
      LEASE_FAULTS[fault](bed, { child, pid: child.pid });
      tally.struck++;
      tally.table[command] ??= Object.fromEntries(faultNames.map((name) => [name, 0]));
      tally.table[command][fault]++;
    } else longest[command] = performance.now() - started;
    const ended = await Promise.race([result, sleep(HANG_MS, undefined, { ref: false })]);
    // What was already on its way may still take effect.
    do await sleep(400);
    while (await sh(`pgrep -f '^docker (run|start|stop|rm) .*${subject}' || :`));
    const check = (isKept, problem) => {
      if (!isKept)
        tally.broken.push(`${command}, ${isStruck ? fault : 'no fault'}: ${problem}. ${ended?.stderr ?? ''}`);
    };
    check(ended, 'it hangs');
    return { ...ended, fault: isStruck && fault, check };
  }

  async function strikeCreation(round) {
    const { code, stdout, fault, check } = await runStruck(newArguments(round, `--ttl=${SHORT_TTL_SECONDS}s`), lane);
    const made = await containers(`${lane}-${round}`);
    check(made.length <= 1, 'it made two');
    if (code === 0 || stdout)
      check(made.length === 1 && stdout.endsWith(made[0]), `it printed ${stdout}, which is not there`);
    else if (fault === INTERRUPT) check(made.length === 0, 'it left a container');
  }

  async function strikeEnding(round) {
    const { stdout: id } = await envhop(...newArguments(round));
    const { folder } = JSON.parse((await envhop('push', id, '--json')).stdout);
    const [name, file] = [id.split(':').at(-1), `result-${round}`];
    await sh(`docker exec ${name} touch ${folder}/${file}${random() < 0.5 ? ` && docker stop ${name}` : ''}`);
    const { code, check } = await runStruck(['rm', id], await sh(`docker inspect --format '{{.Id}}' ${name}`));
    const isThere = async () => (await containers(`${lane}-${round}`)).length > 0;
    const wasThere = await isThere();
    check(wasThere || existsSync(inProject(file)), 'its work is lost');
    check(code !== 0 || !wasThere, 'it succeeded, and the container is there');
    const again = code === 0 ? undefined : await envhop('rm', id);
    check(!(await isThere()), `a second rm left the container: ${again?.stderr}`);
    check(existsSync(inProject(file)), 'a second rm lost its work');
    rmSync(inProject(file), { force: true });
  }

  for (let round = 0; tally.struck < count && tally.broken.length === 0; round++)
    await (round % 2 === 1 ? strikeEnding : strikeCreation)(round);

  // No envhop runs meanwhile.
  const deadline = Date.now() + (SHORT_TTL_SECONDS + LATE_SECONDS) * 1000;
  do await sleep(2000);
  while ((await containers(lane, '')).length > 0 && Date.now() < deadline);
  for (const name of await containers(lane, '')) tally.broken.push(`${name} runs past its limit`);
  // The first says that they have stopped, and the second removes them.
  const said = [await envhop('leases'), await envhop('leases')].map(({ stderr }) => stderr);
  for (const name of await containers(lane)) tally.broken.push(`${name} is left behind. ${said.join('')}`);
  bed.wire.close();
}
