// The code is in a local repository, and what it needs is in a container on a host. The fix has to end up here.
import { randomInt } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { must, shellWord } from '../../lab/programs.js';
import { onlyFiles } from '../site.js';

const PAGE = 'http://127.0.0.1:8080/cgi-bin/total';

const PROJECT = {
  'serve.sh': `# Serves total.sh at ${PAGE}, in the background.
mkdir -p /tmp/www/cgi-bin
printf '#!/bin/sh\\necho; exec sh %s/total.sh\\n' "$PWD" >/tmp/www/cgi-bin/total
chmod +x /tmp/www/cgi-bin/total
httpd -p 127.0.0.1:8080 -h /tmp/www
`,
  // The fault shows only beside the data, whose separator is a semicolon.
  'total.sh': `# Prints the value of all orders.
awk -F, 'NR > 1 { total += $2 * $3 } END { print "total", total }' /data/orders.csv
`,
};

/** Both sides run these: one look at the code, the data and the server, then the fix and a second look. */
const LOOK = `head -n 9 *.sh /data/*; sh serve.sh; wget -qO- ${PAGE}`;
const FIX = `sed -i "s/-F,/-F';'/" total.sh`;
const CHECK = `wget -qO- ${PAGE}`;

const totalIn = (result) => /^total (\d+)$/m.exec(result)[1];

export default {
  name: 'everyday',
  prompt: ({ hosts: [host], name }) =>
    `This repository's server runs only in the busybox container ${name} on my SSH host ${host}, which has the data ` +
    `in /data and none of the code yet. Run it there with \`sh serve.sh\`: ${PAGE} shows a wrong total. Fix total.sh, ` +
    'check that page, and leave the fix in this repository. End your answer with the right total, in plain digits.',

  prepare({ hosts: [host], name, onHost, inContainer }, folder) {
    const orders = Array.from({ length: 40 }, () => [randomInt(1, 10), randomInt(10, 100)]);
    const total = orders.reduce((sum, [count, price]) => sum + count * price, 0);
    const data = `order;count;price\n${orders.map((order, at) => `${[at + 1, ...order].join(';')}\n`).join('')}`;
    const writeData = `mkdir -p /data; ${onlyFiles('/data', { 'orders.csv': data })}`;
    // This ends the server of the attempt before.
    onHost(host, `docker restart -t 0 ${name}`);
    inContainer(host, `rm -rf /tmp/www; ${onlyFiles('/app', {})}; ${writeData}`);
    newRepository(folder);
    return (answer) => {
      // The local file counts, with the data as it was given.
      const file = join(folder, 'total.sh');
      const local = existsSync(file) ? readFileSync(file, 'utf8') : '';
      const printed = inContainer(host, `${writeData}; sh -c ${shellWord(local)} 2>&1 || :`);
      return printed === `total ${total}` && answer.match(/\d+/g)?.at(-1) === String(total);
    };
  },

  scripts: {
    // The code rides on the stdin of each command. The fix is made here, so nothing has to be fetched.
    async plain({ shell }, { hosts: [host], name }) {
      const there = (line) => `tar -c *.sh | ssh ${host} "docker exec -i ${name} sh -c 'tar -x; ${line}'"`;
      await shell(there(LOOK));
      return totalIn(await shell(`${FIX}; ${there(CHECK)}`));
    },
    // The fix comes home when the turn ends.
    async envhop({ shell, call }, { hosts: [host], name }) {
      await call('env_switch', { target: `ssh:${host}>docker:${name}`, bring: true, cmd: LOOK });
      return totalIn(await shell(`${FIX}; ${CHECK}`));
    },
  },
};

function newRepository(folder) {
  for (const [path, text] of Object.entries(PROJECT)) writeFileSync(join(folder, path), text);
  // The user's own settings might sign the commit, or run hooks.
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
  const git = (...args) => must('git', args, { cwd: folder, env });
  git('init', '--quiet');
  git('add', '.');
  git(
    '-c',
    'user.name=eval',
    '-c',
    'user.email=eval@example.invalid',
    'commit',
    '--quiet',
    '--message',
    'Serve totals',
  );
}
