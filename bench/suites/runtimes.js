import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findCodex } from '../../lab/codex.js';
import { lab, newAlias, newUser, unique } from '../../lab/lab.js';
import { startWire } from '../../lab/wire.js';
import { driveCodex } from '../codex-driver.js';
import { importSource } from '../import-source.js';
import { interleave, median, program, reportRatio } from '../measure.js';
import { checked, env, newContainer, onHost } from '../rig.js';

const ALLOW = ['--allow', 'ssh:*', '--allow', 'ssh:*>docker:*'];
const envhop = (runtime) => driveCodex(['envhop', 'codex', ...ALLOW, '--runtime', runtime]);

export default async function runtimes() {
  await calls();
  await provisioning();
}

async function calls() {
  const container = newContainer();
  const user = newUser();
  writeFileSync(join(user.home, '.zshenv'), `PATH=${lab.path}\n`);
  const [plain, shell, codex] = [await driveCodex(['codex'], { user }), await envhop('shell'), await envhop('codex')];
  const wrapped = `ssh h1 docker exec ${container.name}`;
  // Each alias is a target that envhop has never seen.
  const enter = checked(() => shell.agent.switch(`ssh:${newAlias('h1')}>docker:${container.name}`), 'Switched');
  const [bare, first] = await interleave(9, program([...wrapped.split(' '), 'true'], { env }), enter);
  reportRatio('first switch, shell runtime / ssh docker exec', first, bare, 3);

  await checked(() => codex.agent.switch(container.id), 'Switched')();
  const echo = ({ agent }, prefix = '') =>
    checked(() => agent.shell(`${prefix} echo hello`, { login: false }), 'Output:\nhello');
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

async function provisioning() {
  process.env.PATH = lab.path;
  const sources = ['provisioner', 'packages', 'platform'].map((name) => `agents/codex/runtime/${name}.ts`);
  const source = await importSource('machine/machines.ts', 'hops/target.ts', ...sources);
  const platform = source.hostPlatform();
  const { folder, version } = findCodex();
  const files = platform.files.map((name) => join(folder, name));
  const cat = (host, command) => program(['sh', '-c', `${command} | ssh ${host} 'cat >${unique('fresh')}'`], { env });
  const cache = () => `SetEnv XDG_CACHE_HOME=${onHost('pwd')}/${unique('fresh')}`;

  /** From no connection to a runtime that is checked and in place. */
  async function provide(alias) {
    const machines = new source.Machines({ connectSeconds: 15 });
    await new source.Provisioner(machines, new source.Packages(version, folder)).provide(
      source.parseTarget(`ssh:${alias}`),
      () => {},
    );
    await machines.close();
  }
  const timed = async (job) => {
    const started = performance.now();
    await job();
    const ms = performance.now() - started;
    onHost('rm -r fresh-*');
    return ms;
  };
  const times = [[], []];
  for (let round = 0; round < 5; round++) {
    const alias = newAlias('h1', cache());
    times[0].push(await timed(cat('h1', `cat ${files.join(' ')}`)));
    times[1].push(await timed(() => provide(alias)));
  }
  reportRatio('first provisioning / ssh cat', median(times[1]), median(times[0]), 1.2);

  const wire = await startWire('h1', { rate: 5e6 / 8, options: [cache()] });
  const sample = 10e6;
  const total = files.reduce((sum, file) => sum + statSync(file).size, 0);
  const plain = ((await timed(cat(wire.alias, `head -c ${sample} ${files.at(-1)}`))) * total) / sample;
  reportRatio('the same at 5 Mbit/s, once', await timed(() => provide(wire.alias)), plain, 0.4);
  wire.close();
}
