// echo-server.js NAME BYTES: prints its port. It tells each caller its name, sends that many bytes back, and closes.
import { createServer } from 'node:net';

const [name, bytes] = process.argv.slice(2);
const server = createServer((caller) => {
  let left = Number(bytes);
  caller.on('error', () => {}).write(`${name}\n`);
  caller.on('data', (piece) => {
    left -= piece.length;
    caller[left > 0 ? 'write' : 'end'](piece);
  });
});
server.listen(0, '127.0.0.1', () => console.log(server.address().port));
