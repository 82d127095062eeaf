// One step of Codex's model that runs `echo`, under envhop, beside the same step in plain, local Codex. Each time runs
// from the scripted model's call to the request that brings its result. All sides have full access and no approvals,
// start no login shell, and have had equally many steps.
import { driveCodex } from '../codex-driver.js';
import { interleave, reportRatio } from '../measure.js';
import { checked, newContainer } from '../rig.js';

const ROUNDS = 61;
const GOAL = 1.2;

export default async function steps() {
  const container = newContainer();
  const inTarget = (target, runtime) => ['envhop', 'codex', '--target', target, '--runtime', runtime];
  const sides = {
    plain: ['codex'],
    'a local step': ['envhop', 'codex'],
    'on a host, shell runtime': inTarget('ssh:h1', 'shell'),
    'on a host, codex runtime': inTarget('ssh:h1', 'codex'),
    'in a container, shell runtime': inTarget(container.id, 'shell'),
    'in a container, codex runtime': inTarget(container.id, 'codex'),
  };
  const runs = [];
  for (const argv of Object.values(sides)) runs.push(await driveCodex(argv));
  const echo = ({ agent }) => checked(() => agent.shell('echo hello', { login: false }), 'Output:\nhello');
  const [plain, ...ours] = await interleave(ROUNDS, ...runs.map(echo));
  for (const [index, name] of Object.keys(sides).slice(1).entries())
    reportRatio(`${name} / plain Codex`, ours[index], plain, GOAL);
  await Promise.all(runs.map((run) => run.stop()));
  container.remove();
}
