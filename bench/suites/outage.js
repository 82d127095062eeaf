import { setTimeout as sleep } from 'node:timers/promises';
import { newUser, unique } from '../../lab/lab.js';
import { must } from '../../lab/programs.js';
import { startWire } from '../../lab/wire.js';
import { driveCodex } from '../codex-driver.js';
import { report } from '../measure.js';
import { onHost } from '../rig.js';

const MINUTES = 10;

/** The link goes silent, as under a laptop that sleeps, while a command prints a line each second. */
export default () => Promise.all(['shell', 'codex'].map(outage));

async function outage(runtime) {
  const [wire, user, file] = [await startWire('h1'), newUser(), unique('stop')];
  const { agent, stop } = await driveCodex(['envhop', 'codex', '--runtime', runtime, '--target', wire.id], { user });
  const secondsUntil = async (state) => {
    const started = performance.now();
    while (!must('envhop', ['status'], { env: user.env }).includes(`link ${state}`)) await sleep(200);
    return (performance.now() - started) / 1000;
  };
  const command = `n=0; until [ -e ${file} ]; do echo n$((n += 1)); sleep 1; done; echo $n >${file}`;
  let said = await agent.shell(command, { yield_time_ms: 2000 });
  const session = Number(/session ID (\d+)/.exec(said)[1]);
  wire.setDown(true);
  wire.freeze();
  const noticed = await secondsUntil('lost');
  await sleep(MINUTES * 60_000);
  wire.setDown(false);
  const back = await secondsUntil('up');
  onHost(`touch ${file}`);
  while (!said.includes('exited with code')) said += await agent.type(session, '');
  const expected = Array.from({ length: Number(onHost(`cat ${file}`)) }, (_, index) => `n${index + 1}`);
  const isWhole = said.match(/^n\d+$/gm).join() === expected.join();
  report(`${runtime} runtime: a silent link is shown`, `after ${noticed.toFixed(1)} s`, '15 s', noticed < 15);
  report(
    `  its output after ${MINUTES} minutes`,
    `${expected.length} lines, back in ${back.toFixed(1)} s`,
    'whole',
    isWhole,
  );
  await stop();
  wire.close();
}
