// Both ends of a connection through a forward: servers that say where they are, and callers that check every byte.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { lab } from '../lab/lab.js';
import { processesWith, sh } from './processes.js';

/** Several of a relay's messages each way. */
const BYTES = 200_000;
const ON_HOST = ['nsenter', '--net=/run/netns/h1'];
const IN_CONTAINER = `echo $LAB_HOST; exec head -c ${BYTES}`;

export const WHOLE = 'whole';

/** `name` is `local` or `h1`. */
export async function startServer(name) {
  const [program, ...args] = [
    ...(name === 'h1' ? ON_HOST : []),
    process.execPath,
    'faults/echo-server.js',
    name,
    BYTES,
  ];
  const child = spawn(program, args, { env: { PATH: lab.path }, stdio: ['ignore', 'pipe', 'inherit'] });
  const [port] = await once(child.stdout, 'data');
  return { port: Number(port), close: () => child.kill() };
}

export const serveInContainer = ({ name }, port) =>
  sh(`docker exec -d ${name} nc -ll -p ${port} -e sh -c '${IN_CONTAINER}'`);

export const isServerInContainer = (command) => /nc -ll -p \d+ -e sh -c echo/.test(command);

/** Returns WHOLE, or what else came. `call` sends bytes, and the server that has to answer is `name`. */
export async function transfer(call, name) {
  const sent = randomBytes(BYTES);
  const expected = Buffer.concat([Buffer.from(`${name}\n`), sent]);
  const { received, isClosedCleanly } = await call(sent, expected.length);
  if (received.equals(expected)) return WHOLE;
  if (expected.subarray(0, received.length).equals(received))
    return `${isClosedCleanly ? 'closed' : 'broken off'} after ${received.length} bytes`;
  const first = received.findIndex((byte, index) => byte !== expected[index]);
  if (first > name.length) return `wrong bytes from ${first} on, of ${received.length}`;
  return `wrong target: ${JSON.stringify(received.toString('latin1', 0, 16).split('\n')[0])} answered for ${name}`;
}

export const fromHere = (port) => (sent, length) =>
  new Promise((resolve) => {
    const socket = connect({ port, host: '127.0.0.1', allowHalfOpen: true });
    const pieces = [];
    function finish(error) {
      socket.destroy();
      resolve({ received: Buffer.concat(pieces), isClosedCleanly: !error });
    }
    socket.on('data', (piece) => pieces.push(piece)).on('error', finish);
    // Node may report a reset that follows data as a plain end. Only after a reset does the next write fail.
    socket.on('end', () => (socket.bytesRead < length ? socket.write('?', finish) : finish()));
    socket.write(sent);
  });

/** BusyBox's nc does not tell a reset from a close. `docker exec` would mix its own errors into what is received. */
export const fromTarget = (place, port) => async (sent) => {
  const [program, ...args] = [...enterNetworkOf(place), 'busybox', 'nc', '127.0.0.1', port];
  const child = spawn(program, args, { env: { PATH: lab.path }, stdio: ['pipe', 'pipe', 'ignore'] });
  child.stdin.on('error', () => {}).write(sent);
  const received = await buffer(child.stdout);
  child.stdin.destroy();
  return { received };
};

function enterNetworkOf({ name }) {
  if (name === 'h1') return ON_HOST;
  const first = processesWith(`LAB_HOST=${name}`).find(({ command }) => command.startsWith('sleep 3600'));
  return first ? ['nsenter', `--net=/proc/${first.pid}/ns/net`] : ['false'];
}
