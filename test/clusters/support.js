import { CLUSTER_VARIABLES } from '../../lab/clusters.js';
import { newPerson } from '../support/world.js';

export function clusterPerson() {
  const person = newPerson();
  Object.assign(person.env, CLUSTER_VARIABLES);
  return person;
}

/** Runs `envhop exec` as an agent would, which needs a grant. */
export const asAgent = ({ envhop }, id) =>
  envhop(['exec', id, '--', 'echo', 'ran'], { env: { ENVHOP_AGENT: '/none' } });

/** Starts a long command, breaks its target with `takeAway`, and returns how `envhop exec` ended. */
export async function interrupted(id, takeAway) {
  const { child, result } = clusterPerson().start(['envhop', 'exec', id, '--', 'sh', '-c', 'echo up; exec sleep 600']);
  await new Promise((resolve) => child.stdout.once('readable', resolve));
  takeAway();
  return result;
}
