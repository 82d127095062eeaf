import { newAlias, newUser } from '../../lab/lab.js';
import { connectMcp } from '../../lab/mcp.js';
import { interleave, report, reportRatio } from '../measure.js';
import { echoIn, megabytesOf } from '../rig.js';

const COUNT = 100;

export default async function scale() {
  const start = () => connectMcp(['envhop', 'mcp', '--allow', 'ssh:*'], newUser());
  const [one, many] = [await start(), await start()];
  const first = { environment_id: 'ssh:h1' };
  await interleave(200, echoIn(one, first), echoIn(many, first));
  const before = megabytesOf(many.pid, 'VmRSS');
  // All lead to one sshd, with its default MaxStartups.
  const targets = Array.from({ length: COUNT }, () => ({ environment_id: `ssh:${newAlias('h1')}` }));
  const started = performance.now();
  const results = await Promise.allSettled(targets.map((target) => echoIn(many, target)()));
  const failed = results.filter(({ reason }) => reason).length;
  const seconds = ((performance.now() - started) / 1000).toFixed(1);
  report(`open ${COUNT} targets at once`, `${failed} refused, in ${seconds} s`, 'none', failed === 0);
  const each = (megabytesOf(many.pid, 'VmRSS') - before) / COUNT;
  report("envhop's own memory for each", `${each.toFixed(2)} MB`, '1 MB', each < 1);
  const [alone, among] = await interleave(201, echoIn(one, first), echoIn(many, first));
  reportRatio(`echo among ${COUNT} targets / with one`, among, alone, 1.1);
  await Promise.all([one.close(), many.close()]);
}
