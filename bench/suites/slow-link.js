import { statSync } from 'node:fs';
import { startWire } from '../../lab/wire.js';
import { reportRatio } from '../measure.js';
import { provisioningRig } from '../provisioning.js';

/** The baseline sends this much, and is scaled up to the whole runtime. */
const SAMPLE_BYTES = 10e6;

export default async function slowLink() {
  const { files, emptyCache, cat, provide } = await provisioningRig();
  const wire = await startWire('h1', { rate: 5e6 / 8, options: [emptyCache()] });
  const total = files.reduce((sum, file) => sum + statSync(file).size, 0);
  const plain = ((await cat(wire.alias, `head -c ${SAMPLE_BYTES} ${files.at(-1)}`)) * total) / SAMPLE_BYTES;
  reportRatio('first provisioning at 5 Mbit/s, once / ssh cat', await provide(wire.alias), plain, 0.4);
  wire.close();
}
