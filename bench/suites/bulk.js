import { setMaxListeners } from 'node:events';
import { lab, newUser } from '../../lab/lab.js';
import { interleave, program, report, reportRatio } from '../measure.js';
import { checked, echoIn, mcpIn, megabytesOf, onHost } from '../rig.js';

export default async function bulk() {
  await copies();
  await floods();
  await tenfold();
}

async function copies() {
  const { env, project: cwd } = newUser();
  const sh = (command) => program(['sh', '-c', command], { env, cwd });
  await sh('head -c 200000000 /dev/urandom >big; mkdir small; head -c 4000000 big | split -b 2000 -a 3 - small/')();
  const rate = (work, [plain, ours]) =>
    report(
      work,
      `${plain.toFixed(0)} ms / ${ours.toFixed(0)} ms = ${(plain / ours).toFixed(2)}x`,
      '0.6x',
      plain / ours >= 0.6,
    );
  let count = 0;
  const fresh = (command) => () => sh(command.replaceAll('DEST', `/tmp/copy${count++}`))();
  rate(
    'cp of 200 MB, rate / `ssh cat`',
    await interleave(5, sh('ssh h1 "cat >/tmp/copy" <big'), sh('envhop cp big ssh:h1:/tmp/copy')),
  );
  const tar = fresh('tar -c small | ssh h1 "mkdir DEST; tar -x -C DEST"');
  rate('cp of 2,000 files, rate / `tar | ssh`', await interleave(7, tar, fresh('envhop cp small ssh:h1:DEST')));
  onHost('rm -r /tmp/copy*');
  await program(['rm', '-r', cwd], { env: { PATH: lab.path } })();
}

async function floods() {
  const mcp = await mcpIn('ssh:h1');
  await echoIn(mcp)();
  const before = megabytesOf(mcp.pid, 'VmHWM');
  for (const [name, bytes] of Object.entries({ '200 MB': 2e8, '2 GB': 2e9 })) {
    const started = performance.now();
    await checked(() => mcp.run(`yes 'a line of output' | head -c ${bytes}`), 'exit 0')();
    const [grown, seconds] = [megabytesOf(mcp.pid, 'VmHWM') - before, (performance.now() - started) / 1000];
    report(
      `${name} of output: growth of peak memory`,
      `${grown.toFixed(1)} MB, in ${seconds.toFixed(1)} s`,
      '50 MB',
      grown < 50,
    );
  }
  await mcp.close();
}

/** Each line is ten times the usual work, against the usual. */
async function tenfold() {
  // The MCP client waits for room once for each request.
  setMaxListeners(0);
  const mcp = await mcpIn('ssh:h1');
  const compare = async (work, job, usual) => {
    const [once, tenTimes] = await interleave(7, job(usual), job(10 * usual));
    reportRatio(work, tenTimes, once);
  };
  const print = (bytes) => checked(() => mcp.run(`yes 'a line of output' | head -c ${bytes}`), 'exit 0');
  const write = (bytes) => () =>
    mcp.ok('write_file', { path: `file${bytes}`, content: 'a line of a file\n'.repeat(bytes / 17) });
  const atOnce = (count) => () => Promise.all(Array.from({ length: count }, echoIn(mcp)));
  await compare('output of 300 KB / 30 KB', print, 30_000);
  await compare('writing 1 MB / 100 KB', write, 100_000);
  await compare('500 commands at once / 50', atOnce, 50);
  await mcp.close();
}
