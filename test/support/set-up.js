import { dockerRun, lab } from '../../lab/lab.js';
import { installEngines } from './engines.js';
import { BOX, onHost, SHARED_CACHE } from './hosts.js';

export default async function setUp() {
  if (lab.kind === 'namespaces') await installEngines();
  if (lab.dockerHost)
    await Promise.all(Object.entries(BOX).map(([host, name]) => onHost(host, dockerRun(name, SHARED_CACHE))));
}
