// A step of Codex in a container on a host, beside plain Codex that wraps the same command in `ssh … docker exec`.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { lab, newUser } from '../../lab/lab.js';
import { driveCodex } from '../codex-driver.js';
import { interleave, reportRatio } from '../measure.js';
import { checked, newContainer } from '../rig.js';

export default async function runtimes() {
  const container = newContainer();
  const envhop = (runtime) => driveCodex(['envhop', 'codex', '--target', container.id, '--runtime', runtime]);
  const user = newUser();
  writeFileSync(join(user.home, '.zshenv'), `PATH=${lab.path}\n`);
  const [plain, shell, codex] = [await driveCodex(['codex'], { user }), await envhop('shell'), await envhop('codex')];
  const echo = ({ agent }, prefix = '') =>
    checked(() => agent.shell(`${prefix} echo hello`, { login: false }), 'Output:\nhello');
  const wrapped = `ssh h1 docker exec ${container.name}`;
  const shared = wrapped.replace('ssh', `ssh -o ControlMaster=auto -o ControlPersist=20 -S ${lab.dir}/shared`);
  const [byHand, byMaster, ...ours] = await interleave(
    31,
    echo(plain, wrapped),
    echo(plain, shared),
    echo(shell),
    echo(codex),
  );
  for (const [index, name] of ['shell', 'codex'].entries()) {
    reportRatio(`a Codex call, ${name} runtime / ssh docker exec`, ours[index], byHand);
    reportRatio('the same / with ControlMaster', ours[index], byMaster);
  }
  await Promise.all([plain, shell, codex].map((run) => run.stop()));
  container.remove();
}
