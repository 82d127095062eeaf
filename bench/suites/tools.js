import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { lab, newUser } from '../../lab/lab.js';
import { connectMcp } from '../../lab/mcp.js';
import { must, ROOT } from '../../lab/programs.js';
import { startWire } from '../../lab/wire.js';
import { interleave, program, reportRatio } from '../measure.js';
import { checked, controlMaster, echoIn, env, mcpIn, newContainer, onHost } from '../rig.js';

const PEER = 'ssh-mcp@2.11.0';

export default async function tools() {
  await nearby();
  await farAway();
}

async function nearby() {
  const [master, container, peer] = [await controlMaster(), newContainer(), await startPeer()];
  const [host, inside] = [await mcpIn('ssh:h1'), await mcpIn(container.id)];
  const ssh = (command) => program([...master.argv, command], { env });
  const wrapped = `docker exec ${container.name} echo hello`;
  const byPeer = (command) => checked(() => peer.ok('run-command', { command }), 'hello');
  onHost('yes hello | head -c 4096 >4k');

  const [plain, ours, theirs] = await interleave(101, ssh('echo hello'), echoIn(host), byPeer('echo hello'));
  reportRatio('echo on a host / ControlMaster', ours, plain, 0.25);
  reportRatio(`the same / ${PEER}`, ours, theirs);
  const nested = await interleave(41, ssh(wrapped), echoIn(inside), byPeer(wrapped));
  reportRatio('echo in a container / with docker exec', nested[1], nested[0], 0.05);
  reportRatio(`the same / ${PEER}`, nested[1], nested[2]);
  const [cat, read] = await interleave(
    101,
    ssh('cat 4k'),
    checked(() => host.ok('read_file', { path: '4k' }), 'hello'),
  );
  reportRatio('read 4 KB / ControlMaster', read, cat, 0.2);
  const [again, ping, bare] = await interleave(101, ssh('true'), () => host.client.ping(), master.roundTrip);
  reportRatio('the floor: an MCP ping and a bare round trip', ping + bare, again);
  await Promise.all([host, inside, peer, master].map((one) => one.close()));
  container.remove();
}

async function farAway() {
  const wire = await startWire('h1', { roundTripMs: 50 });
  const [master, mcp] = [await controlMaster(wire.alias), await mcpIn(wire.id)];
  const files = Array.from({ length: 10 }, (_, index) => `patched${index}`);
  onHost(`for file in ${files.join(' ')}; do { echo v0; seq 500; } >$file; done`);
  let version = 0;
  const patch = () => {
    const hunk = `@@\n-v${version}\n+v${++version}\n`;
    const body = files.map((file) => `*** Update File: ${file}\n${hunk}`).join('');
    return mcp.ok('apply_patch', { patch: `*** Begin Patch\n${body}*** End Patch` });
  };
  const read = checked(() => mcp.ok('read_file', { path: '4k' }), 'hello');
  const [bare, command, reading, patching] = await interleave(21, master.roundTrip, echoIn(mcp), read, patch);
  reportRatio('at 50 ms: a command / a round trip', command, bare, 1.3);
  reportRatio('at 50 ms: a read / a round trip', reading, bare, 1.3);
  reportRatio('at 50 ms: a patch of 10 files / a round trip', patching, bare, 2.5);
  await mcp.close();
  await master.close();
  wire.close();
}

function startPeer() {
  const folder = join(ROOT, 'node_modules/.cache', PEER);
  const main = join(folder, 'node_modules/ssh-mcp/build/index.js');
  if (!existsSync(main)) must('npm', ['install', '--prefix', folder, '--ignore-scripts', '--no-audit', PEER], { env });
  const { address, port } = lab.hosts.h1;
  const flags = [`--host=${address}`, `--port=${port}`, `--user=${lab.user}`, `--key=${lab.dir}/id`, '--group=dev'];
  return connectMcp(['sh', '-c', 'exec "$@" 2>/dev/null', 'sh', 'node', main, ...flags], newUser());
}
