// A person with short names, and the output of `envhop ssh-config` at the top of their ssh config.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Duplex } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import ssh2 from 'ssh2';
import { addSshHosts } from '../../lab/ssh-hosts.js';
import { newPerson } from '../support/world.js';

export function newSshPerson(names, context) {
  const person = newPerson(context);
  const { env } = person;
  return {
    ...person,
    sshConfig: addSshHosts(person, names),
    ssh: (args, options) => person.start(['ssh', ...args], options).result,
    /** Without the earlier line that a call has if it took long. */
    async log() {
      const lines = (await person.envhop(['log', '--json'])).stdout.trim().split('\n');
      return lines.map((line) => JSON.parse(line)).filter(({ result }) => result !== 'not ended yet');
    },
    connect: (host, more) => connect({ ...person, env: { ...env, ...more } }, host),
  };
}

/** A library's client, for what OpenSSH's programs never send. */
async function connect({ env, context }, host) {
  const proxy = spawn('envhop', ['ssh-proxy', host], { env, stdio: ['pipe', 'pipe', 'inherit'] });
  const ended = once(proxy, 'exit');
  context.onTestFinished(() => proxy.kill() && ended);
  const client = new ssh2.Client();
  client.connect({
    sock: Duplex.from({ readable: proxy.stdout, writable: proxy.stdin }),
    username: 'me',
    readyTimeout: 0,
  });
  await once(client, 'ready');
  client.on('error', () => {});
  const call = (name) => promisify(client[name].bind(client));
  // The exit can come in one packet with the acceptance, and so before a promise's handler could listen for it.
  const exec = (command, options = {}) =>
    new Promise((resolve, reject) =>
      client.exec(command, options, (error, channel) =>
        error ? reject(error) : resolve(Object.assign(channel, { exited: once(channel, 'exit') })),
      ),
    );
  return { proxy, exec, sftp: call('sftp'), forwardOut: call('forwardOut') };
}

export async function resultOf(channel) {
  const [bytes, stderr, [code]] = await Promise.all([
    buffer(channel.iterator({ destroyOnReturn: false })),
    text(channel.stderr),
    channel.exited,
  ]);
  return { stdout: `${bytes}`, stderr, code };
}
