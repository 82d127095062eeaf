import { resolveTarget } from '../../hops/names.ts';
import type { Links } from '../../link/links.ts';
import { type Host, openHost } from '../../sandbox/host.ts';
import { enter } from '../enter.ts';
import { withLinks } from '../linking.ts';
import { refuseUnquotedTarget } from '../redirect.ts';

export const ON = { on: { type: 'string', default: 'local' } } as const;

/** Does some work on the host that `--on` names. */
export function onHost<Result>(id: string, work: (host: Host, links: Links) => Promise<Result>): Promise<Result> {
  refuseUnquotedTarget();
  return withLinks(async (links) => work(await openHost(await enter(links, resolveTarget(id))), links));
}

/** On stderr, since stdout is the command's or the listing's. */
export const report = (message: string): void => console.error(`envhop: ${message}`);

export const conversations = (count: number): string => `${count} conversation${count === 1 ? '' : 's'}`;
