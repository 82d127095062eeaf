// An ssh ProxyCommand that counts what goes out, and can slow or cut it.
//   wire.js HOST PORT LOG [BYTES-PER-SECOND [CUT-ONCE-AFTER-BYTES]]
import { appendFileSync, existsSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

const [host, port, log, rate = Infinity, cutAfter = Infinity] = process.argv.slice(2);
const socket = connect(Number(port), host).setNoDelay();
socket.on('error', () => process.exit()).on('close', () => process.exit());
socket.pipe(process.stdout);

let sent = 0;
let due = 0;
for await (const chunk of process.stdin) {
  due = Math.max(due, performance.now() - 20) + (1000 * chunk.length) / Number(rate);
  if (due > performance.now()) await sleep(due - performance.now());
  await new Promise((resolve) => socket.write(chunk, resolve));
  appendFileSync(log, `${chunk.length}\n`);
  sent += chunk.length;
  if (sent > Number(cutAfter) && !existsSync(`${log}.cut`)) {
    writeFileSync(`${log}.cut`, '');
    process.exit();
  }
}
socket.end();
