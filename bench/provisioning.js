// What the suites that copy Codex's runtime to a host share.
import { join } from 'node:path';
import { findCodex } from '../lab/codex.js';
import { lab, unique } from '../lab/lab.js';
import { importSource } from './import-source.js';
import { program } from './measure.js';
import { env, onHost } from './rig.js';

export async function provisioningRig() {
  process.env.PATH = lab.path;
  const sources = ['provisioner', 'packages', 'platform'].map((name) => `agents/codex/runtime/${name}.ts`);
  const source = await importSource('machine/machines.ts', 'hops/target.ts', ...sources);
  const { folder, version } = findCodex();
  const home = onHost('pwd');
  return {
    files: source.hostPlatform().files.map((name) => join(folder, name)),
    /** An ssh option that gives the host an empty cache. */
    emptyCache: () => `SetEnv XDG_CACHE_HOME=${home}/${unique('fresh')}`,
    /** Times `ssh cat` of what a local command prints. */
    cat: (host, command) => timed(program(['sh', '-c', `${command} | ssh ${host} 'cat >${unique('fresh')}'`], { env })),
    /** Times the way from no connection and no known hash to a runtime that is checked and in place. */
    provide: (host) =>
      timed(async () => {
        const machines = new source.Machines({ connectSeconds: 15 });
        const provisioner = new source.Provisioner(machines, new source.Packages(version, folder));
        await provisioner.provide(source.parseTarget(`ssh:${host}`), () => {});
        await machines.close();
      }),
  };
}

async function timed(job) {
  const started = performance.now();
  await job();
  const ms = performance.now() - started;
  onHost('rm -r fresh-*');
  return ms;
}
