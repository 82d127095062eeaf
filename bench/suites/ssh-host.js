import { newUser, processesOf } from '../../lab/lab.js';
import { addSshHosts } from '../../lab/ssh-hosts.js';
import { interleave, program, report, reportRatio } from '../measure.js';
import { megabytesOf, newContainer, onHost } from '../rig.js';

export default async function sshHost() {
  const [user, container] = [newUser(), newContainer()];
  addSshHosts(user, { box: 'ssh:h1', gpu: container.id });
  const sh = (command) => program(['sh', '-c', command], { env: user.env, cwd: user.project });
  const compare = async (work, rounds, ours, plain) =>
    reportRatio(work, ...(await interleave(rounds, sh(ours), sh(plain))));
  const plain = `ssh h1 docker exec -i ${container.name}`;

  await sh('head -c 200000000 /dev/urandom >big; mkdir small; head -c 400000 big | split -b 2000 - small/')();
  await compare('a command / `ssh docker exec`', 5, 'ssh gpu.envhop true', `${plain} true`);
  await compare('scp of 200 MB to a host / `scp -O`', 2, 'scp big box.envhop:/tmp/big', 'scp -O big h1:/tmp/big');
  await compare('scp of 200 MB to BusyBox / a pipe', 2, 'scp big gpu.envhop:/big', `${plain} 'sh -c "cat >/big"' <big`);
  await compare('scp of 200 MB from it / a pipe', 2, 'scp gpu.envhop:/big got', `${plain} cat /big >got`);
  await compare('scp of 200 files to it / `scp -O` to a host', 1, 'scp -r small gpu.envhop:/', 'scp -Or small h1:/tmp');

  for (const [name, bytes] of Object.entries({ '100 MB': 1e8, '1 GB': 1e9 })) {
    const make = `ssh gpu.envhop truncate -s ${bytes} /zeros`;
    const peak = await peakMegabytes(user, sh(`${make} && scp gpu.envhop:/zeros got && scp got gpu.envhop:/zeros`));
    report(`scp of ${name} each way: peak memory`, `${peak.toFixed(0)} MB`);
  }
  container.remove();
  onHost('rm -r /tmp/big /tmp/small');
  await sh('rm -r big got small')();
}

async function peakMegabytes(user, job) {
  let peak = 0;
  const look = () => {
    for (const { pid } of processesOf(user).filter(({ command }) => command.includes(' ssh-proxy '))) {
      try {
        peak = Math.max(peak, megabytesOf(pid, 'VmHWM'));
      } catch {
        // It has just ended.
      }
    }
  };
  const timer = setInterval(look, 100);
  await job().finally(() => clearInterval(timer));
  return peak;
}
