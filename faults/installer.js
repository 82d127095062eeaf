// installer.js TARGET FOLDER: provisions the files in FOLDER as a runtime.
import { Packages } from '../src/agents/codex/runtime/packages.ts';
import { Provisioner } from '../src/agents/codex/runtime/provisioner.ts';
import { parseTarget } from '../src/hops/target.ts';
import { Machines } from '../src/machine/machines.ts';

const [id, payload] = process.argv.slice(2);
const machines = new Machines({ connectSeconds: 100, mayPrompt: false });
new Provisioner(machines, new Packages('0.0.0', payload))
  .provide(parseTarget(id), () => {})
  .then((folder) => `installed ${folder}`, String)
  .then(console.log)
  .finally(() => machines.close());
