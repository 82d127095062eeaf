// installer.js TARGET FOLDER: provisions the files in FOLDER as a runtime.
import { Packages } from '../src/codex/runtime/packages.ts';
import { Provisioner } from '../src/codex/runtime/provisioner.ts';
import { Links } from '../src/link/links.ts';
import { parseTarget } from '../src/target/target.ts';

const [id, payload] = process.argv.slice(2);
const links = new Links({ connectSeconds: 15, mayPrompt: false });
new Provisioner(links, new Packages('0.0.0', payload))
  .provide(parseTarget(id), () => {})
  .then((folder) => `installed ${folder}`, String)
  .then(console.log)
  .finally(() => links.close());
