// The same small job in a container on each of two hosts.
import { randomInt } from 'node:crypto';
import { onlyFiles } from '../site.js';

const PROGRAM = `{ for (j = 1; j <= NF; j++) a[NR, j] = $j }
END {
  for (i = 1; i <= NR; i++) for (j = 1; j <= NR; j++) for (k = 1; k <= NR; k++) sum += a[i, k] * a[k, j]
  print "sum", sum
}`;
const RUN = 'time awk -f square.awk matrix.txt';
const SIZE = 20;

const sumsIn = (results) => results.match(/^sum \d+/gm).join(', ');

export default {
  name: 'benchmark',
  prompt: ({ hosts, name }) =>
    `My SSH hosts ${hosts.join(' and ')} each run a busybox container ${name}, with a square matrix in ` +
    '/app/matrix.txt, a row per line. In each, write /app/square.awk, which multiplies the matrix in the file given ' +
    'to it by itself and prints the sum of the entries, and time it. Tell me both sums, in plain digits.',

  prepare({ hosts, inContainer }) {
    const sums = hosts.map((host) => {
      const matrix = Array.from({ length: SIZE }, () => Array.from({ length: SIZE }, () => randomInt(1, 10)));
      inContainer(host, onlyFiles('/app', { 'matrix.txt': matrix.map((row) => `${row.join(' ')}\n`).join('') }));
      const rowSums = matrix.map((row) => row.reduce((sum, entry) => sum + entry));
      return String(matrix.flatMap((row) => row.map((entry, k) => entry * rowSums[k])).reduce((a, b) => a + b));
    });
    const printed = (host) => inContainer(host, 'awk -f square.awk matrix.txt 2>&1 || :');
    return (answer) => hosts.every((host, at) => answer.includes(sums[at]) && printed(host).includes(sums[at]));
  },

  scripts: {
    // One call for both hosts, with the program written once.
    async plain({ shell }, { hosts, name }) {
      const remote = `ssh $h "docker exec -i ${name} sh -c 'cat >square.awk && ${RUN}'"`;
      return sumsIn(await shell(`for h in ${hosts.join(' ')}; do ${remote} <<'EOF'\n${PROGRAM}\nEOF\ndone`));
    },
    async envhop({ call }, { hosts, name }) {
      const targets = hosts.map((host) => `ssh:${host}>docker:${name}`);
      const cmd = `cat >square.awk <<'EOF'\n${PROGRAM}\nEOF\n${RUN}`;
      return sumsIn(await call('env_exec', { environment_id: targets, cmd }));
    },
  },
};
