import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, realpathSync } from 'node:fs';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { newUser } from '../../lab/lab.js';
import { startWire } from '../../lab/wire.js';
import { interleave, median, program, report, reportRatio } from '../measure.js';
import { checked, controlMaster, echoIn, env, mcpIn, megabytesOf, newContainer, onHost } from '../rig.js';

const [WEB, ECHO, PLAIN] = [8100, 8101, 8102];
const FILES = { page: 1000, large: 2e8, huge: 1e9 };

/** BusyBox's servers, so that they are the same on a host and in every container. */
const SERVERS = [
  'mkdir /tmp/www',
  ...Object.entries(FILES).map(([name, bytes]) => `truncate -s ${bytes} /tmp/www/${name}`),
  `{ busybox httpd -f -p 127.0.0.1:${WEB} -h /tmp/www & echo $!; } >/tmp/www/pids 2>&1`,
  `{ busybox nc -ll -p ${ECHO} 127.0.0.1 -e cat & echo $!; } >>/tmp/www/pids 2>&1`,
].join('; ');

/** Docker's options that lend one of the host's programs to a BusyBox container. */
const withProgram = (path) =>
  ['/lib', '/lib64', '/usr/lib', '/usr/share']
    .filter(existsSync)
    .map((folder) => `-v ${folder}:${folder}:ro`)
    .concat(`-v ${realpathSync(path)}:${path}:ro`)
    .join(' ');

export default async function forward() {
  await toHost();
  await toContainer('BusyBox', '', 0.5);
  await toContainer('perl', withProgram('/usr/bin/perl'), 0.8);
  await toContainer('python', withProgram('/usr/bin/python3'), 0.8);
  await lookForPorts();
}

async function toHost() {
  onHost(SERVERS);
  const plain = spawn('ssh', ['-L', `${PLAIN}:127.0.0.1:${WEB}`, 'h1', 'echo; cat'], { env });
  await once(plain.stdout, 'data');
  const ours = await startForward('ssh:h1');
  const large = (port) => () => download(connect(port), 'large');
  await compareRates('a host: rate / `ssh -L`', large(PLAIN), large(ours.web), 0.7);
  await memory('a host', ours);
  await Promise.all([ours.stop(), once(plain.stdin.end() && plain, 'exit')]);
  await farAway('a host', (host) => host);
  onHost('kill $(cat /tmp/www/pids); rm -r /tmp/www');
}

async function toContainer(name, options, rateGoal) {
  const [container, master] = [newContainer(options), await controlMaster()];
  onHost(`docker exec ${container.name} sh -c '${SERVERS}'`);
  const ours = await startForward(container.id);
  const [ssh, ...args] = [...master.argv, 'docker', 'exec', '-i', container.name];
  const piped = () => {
    const { stdin, stdout } = spawn(ssh, [...args, 'nc', '127.0.0.1', `${WEB}`], { env });
    return download(stdout, 'large', { to: stdin });
  };
  const get = (file) => () => download(connect(ours.web), file);
  await compareRates(`${name}: rate / \`ssh docker exec nc\``, piped, get('large'), rateGoal);
  const [exec, fresh] = await interleave(31, program([ssh, ...args, 'true'], { env }), get('page'));
  reportRatio(`${name}: a new connection / \`ssh docker exec\``, fresh, exec, 0.5);
  await memory(name, ours);
  await Promise.all([ours.stop(), master.close()]);
  await farAway(name, (host) => `${host}>docker:${container.name}`);
  container.remove();
}

async function memory(name, { web, pid }) {
  const before = megabytesOf(pid, 'VmHWM');
  await download(connect(web), 'huge', { lateMs: 3000 });
  const peak = megabytesOf(pid, 'VmHWM');
  const figure = `${peak.toFixed(0)} MB, grown by ${(peak - before).toFixed(0)} MB`;
  report(`${name}: 1 GB, read late: peak memory`, figure, 'growth 50 MB', peak - before < 50);
}

async function farAway(name, targetBehind) {
  const wire = await startWire('h1', { roundTripMs: 50 });
  const [master, ours] = [await controlMaster(wire.alias), await startForward(targetBehind(wire.id))];
  const open = connect({ port: ours.echo, noDelay: true });
  const request = () => once(open.write('.') && open, 'data');
  const [bare, onOpen, fresh] = await interleave(21, master.roundTrip, request, () =>
    download(connect(ours.web), 'page'),
  );
  reportRatio(`${name}, at 50 ms: a request / a round trip`, onOpen, bare, 1.3);
  reportRatio(`${name}, at 50 ms: with a new connection`, fresh, bare);
  open.destroy();
  await Promise.all([ours.stop(), master.close()]);
  wire.close();
}

/** Only a command that may have started a server waits for a look. */
async function lookForPorts() {
  const mcp = await mcpIn('ssh:h1');
  const inBackground = checked(() => mcp.run('echo hello & wait'), 'exit 0\nhello');
  const [plain, looked] = await interleave(41, echoIn(mcp), inBackground);
  reportRatio('a command with a look for new ports / without', looked, plain);
  await mcp.close();
}

async function startForward(target) {
  const args = ['forward', '--json', target, `${WEB}`, `${ECHO}`];
  const child = spawn('envhop', args, { env: newUser().env, stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(child, 'exit');
  let said = '';
  for await (const piece of child.stdout.iterator({ destroyOnReturn: false })) {
    said += piece;
    if (said.split('\n').length > 2) break;
  }
  const [web, echo] = said.split('\n', 2).map((line) => JSON.parse(line).localPort);
  return { web, echo, pid: child.pid, stop: () => child.kill() && exited };
}

/** Fails unless all of the file arrives. Returns the time from its first byte, which leaves out the start of a pipe. */
async function download(from, file, { to = from, lateMs } = {}) {
  to.write(`GET /${file} HTTP/1.0\r\n\r\n`);
  if (lateMs) await sleep(lateMs);
  let [bytes, started] = [0];
  from.on('data', (piece) => {
    started ??= performance.now();
    bytes += piece.length;
  });
  await once(from, 'end');
  to.end();
  if (bytes < FILES[file]) throw new Error(`Only ${bytes} bytes of /${file} came.`);
  return performance.now() - started;
}

async function compareRates(work, plain, ours, goal) {
  const times = [[], []];
  for (let round = 0; round < 7; round++) {
    times[0].push(await plain());
    times[1].push(await ours());
  }
  const [plainRate, rate] = times.map((ms) => FILES.large / median(ms) / 1000);
  const figure = `${rate.toFixed(0)} MB/s / ${plainRate.toFixed(0)} MB/s = ${(rate / plainRate).toFixed(2)}x`;
  report(work, figure, `${goal}x`, rate / plainRate >= goal);
}
