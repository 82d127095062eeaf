// Longer work in one container: each of three faults shows only when the one before it is mended.
import { shellWord } from '../../lab/programs.js';
import { onlyFiles } from '../site.js';

const TEST = `check() { [ "$2" = "$3" ] || { echo "FAIL $1: got '$2', wanted '$3'"; exit 1; }; }
check total "$(awk -f total.awk orders.csv)" 61
check customers "$(sh customers.sh orders.csv | tr '\\n' ' ')" 'ann bob cy '
check largest "$(sh largest.sh orders.csv)" bob
echo PASS
`;

const ORDERS = 'customer,count,price\nann,2,4\nbob,1,30\ncy,1,5\nann,2,9\n';

const SCRIPTS = {
  'total.awk': '# Prints the value of all orders.\nBEGIN { FS = "," }\nNR > 1 { total += $3 }\nEND { print total }\n',
  'customers.sh': '# Prints each customer once, in order.\ntail -n +2 "$1" | cut -d, -f1 | uniq\n',
  'largest.sh': '# Prints who ordered the dearest item.\ntail -n +2 "$1" | sort -t, -k3 | tail -n 1 | cut -d, -f1\n',
};

/** Both sides run these: one look at everything, then each edit in one call with the test. */
const STEPS = [
  'head -n 50 *; sh test.sh',
  "sed -i 's/+=/+= $2 */' total.awk; sh test.sh",
  "sed -i 's/uniq/sort -u/' customers.sh; sh test.sh",
  "sed -i 's/-k3/-k3n/' largest.sh; sh test.sh",
];

export default {
  name: 'debug',
  prompt: ({ hosts: [host], name }) =>
    `In the busybox container ${name} on my SSH host ${host}, \`sh test.sh\` fails in /app. ` +
    'Mend the scripts until it passes. Leave the test and the data as they are.',

  prepare({ hosts: [host], inContainer }) {
    inContainer(host, onlyFiles('/app', { 'test.sh': TEST, 'orders.csv': ORDERS, ...SCRIPTS }));
    // With the test and the data as they were given.
    const check = `printf %s ${shellWord(ORDERS)} >orders.csv; sh -c ${shellWord(TEST)} 2>&1 || :`;
    return () => inContainer(host, check) === 'PASS';
  },

  scripts: {
    // A quoted here-document needs no escapes.
    async plain({ shell }, { hosts: [host], name }) {
      for (const step of STEPS) await shell(`ssh ${host} docker exec -i ${name} sh <<'EOF'\n${step}\nEOF`);
    },
    async envhop({ shell, call }, { hosts: [host], name }) {
      await call('env_switch', { target: `ssh:${host}>docker:${name}`, cmd: STEPS[0] });
      for (const step of STEPS.slice(1)) await shell(step);
    },
  },
};
