// What a person waits for before Codex can work: the launch, the first switch, and the first copy of the runtime.
import { newAlias, newUser } from '../../lab/lab.js';
import { driveCodex } from '../codex-driver.js';
import { interleave, median, program, reportRatio } from '../measure.js';
import { provisioningRig } from '../provisioning.js';
import { checked, env, newContainer } from '../rig.js';

export default async function launch() {
  await firstRequest();
  await firstSwitch();
  await provisioning();
}

/** Each side has a home of its own, in which Codex has run once before. */
async function firstRequest() {
  const sides = [['codex'], ['envhop', 'codex']].map((argv) => ({ argv, user: newUser(), times: [] }));
  for (let round = -1; round < 11; round++) {
    for (const { argv, user, times } of sides) {
      const started = performance.now();
      const { stop } = await driveCodex(argv, { user });
      if (round >= 0) times.push(performance.now() - started);
      await stop();
    }
  }
  const [plain, ours] = sides.map(({ times }) => median(times));
  reportRatio("to the model's first request / codex exec", ours, plain, 1.5);
}

async function firstSwitch() {
  const container = newContainer();
  const { agent, stop } = await driveCodex(['envhop', 'codex', '--allow', 'ssh:*>docker:*', '--runtime', 'shell']);
  // Each alias is a target that envhop has never seen.
  const enter = checked(() => agent.switch(`ssh:${newAlias('h1')}>docker:${container.name}`), 'Switched');
  const argv = ['ssh', 'h1', 'docker', 'exec', container.name, 'echo', 'hello'];
  const plain = await driveCodex(['codex']);
  const asStep = checked(() => plain.agent.shell(argv.join(' '), { login: false }), 'Output:\nhello');
  const [bare, step, first] = await interleave(9, program(argv, { env }), asStep, enter);
  reportRatio('first switch, shell runtime / ssh docker exec', first, bare, 1.3);
  // A switch is a step of the model, which the bare command is not.
  reportRatio('the same / that command as a step of Codex', first, step);
  await Promise.all([stop(), plain.stop()]);
  container.remove();
}

async function provisioning() {
  const { files, emptyCache, cat, provide } = await provisioningRig();
  const [plain, ours] = [[], []];
  for (let round = 0; round < 5; round++) {
    const alias = newAlias('h1', emptyCache());
    plain.push(await cat('h1', `cat ${files.join(' ')}`));
    ours.push(await provide(alias));
  }
  reportRatio('first provisioning / ssh cat', median(ours), median(plain), 1.2);
}
