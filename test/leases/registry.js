// A scripted image registry on a host's loopback, where Docker needs no TLS. It has one image, `lab/box:1`.
import { execFileSync, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createInterface } from 'node:readline';
import { gzipSync } from 'node:zlib';
import { lab } from '../../lab/lab.js';

const digestOf = (bytes) => `sha256:${createHash('sha256').update(bytes).digest('hex')}`;
const TYPE = 'application/vnd.docker';

function newImage() {
  // A time of its own makes a layer that no engine has.
  const time = `--mtime=@${Math.floor(Math.random() * 1e9)}`;
  const tar = execFileSync('tar', ['-C', `${lab.dir}/busybox`, time, '-c', '.'], { maxBuffer: 1 << 26 });
  const architecture = { x64: 'amd64' }[process.arch] ?? process.arch;
  const config = JSON.stringify({ architecture, os: 'linux', rootfs: { type: 'layers', diff_ids: [digestOf(tar)] } });
  const layer = gzipSync(tar, { level: 1 });
  const describe = (type, bytes) => ({ mediaType: `${TYPE}.${type}`, size: bytes.length, digest: digestOf(bytes) });
  const manifest = {
    schemaVersion: 2,
    mediaType: `${TYPE}.distribution.manifest.v2+json`,
    config: describe('container.image.v1+json', config),
    layers: [describe('image.rootfs.diff.tar.gzip', layer)],
  };
  return { config, layer, manifest };
}

/** The layer is held back until `release` is called. */
export async function startRegistry(host, { onTestFinished }) {
  const { config, layer, manifest } = newImage();
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  const server = createServer(async ({ url }, response) => {
    const last = url.split('/').at(-1);
    const text = JSON.stringify(manifest);
    if (url === '/v2/') return response.end();
    if (last === digestOf(config)) return response.end(config);
    if (last === digestOf(layer)) return response.end(await released.then(() => layer));
    if (last === '1' || last === digestOf(text)) {
      const headers = { 'content-type': manifest.mediaType, 'docker-content-digest': digestOf(text) };
      return response.writeHead(200, { ...headers, 'content-length': text.length }).end(text);
    }
    response.writeHead(404, { 'content-type': 'application/json' });
    response.end(JSON.stringify({ errors: [{ code: 'MANIFEST_UNKNOWN', message: 'manifest unknown' }] }));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const ssh = spawn('ssh', ['-N', '-R', `0:127.0.0.1:${server.address().port}`, host], { env: { PATH: lab.path } });
  onTestFinished(() => {
    ssh.kill();
    server.close().closeAllConnections();
  });
  for await (const line of createInterface(ssh.stderr)) {
    const port = /^Allocated port (\d+)/.exec(line)?.[1];
    if (port) return { repository: `127.0.0.1:${port}/lab/box`, release };
  }
  throw new Error('ssh made no forward.');
}
