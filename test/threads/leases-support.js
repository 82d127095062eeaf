import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { newTenant } from '../leases/support.js';
import { onHost } from '../support/hosts.js';

export const IMAGE = { target: 'ssh:h1', image: 'busybox' };

/** The lease that the result of a switch names. */
export const leaseIn = (text) => /\[(ssh:h1>docker:envhop-[0-9a-f]{6})\] Switched/.exec(text)?.[1] ?? fail(text);

function fail(text) {
  throw new Error(`No lease was entered: ${text}`);
}

/** A person whose agents create leases on h1. Those that a test leaves are removed after it. */
export function newLessee(context, settings) {
  const person = newTenant(context, settings);
  context.onTestFinished(async () => {
    const folder = join(person.env.ENVHOP_HOME, 'leases');
    const names = (existsSync(folder) ? readdirSync(folder) : []).flatMap((file) => /^envhop-\w+/.exec(file) ?? []);
    if (names.length > 0) await onHost('h1', `docker rm --force ${names.join(' ')} 2>&1 || :`);
  });
  return person;
}

/** How many containers h1 has from an image, whoever knows of them. */
export async function countFrom(image) {
  const images = await onHost('h1', "docker ps --all --format '{{.Image}}'");
  return images.split('\n').filter((one) => one === image).length;
}
