import { isatty } from 'node:tty';
import { EnvhopError } from '../base/error.ts';
import { readSettings } from '../config/settings.ts';
import { Links, type LinksOptions } from '../link/links.ts';
import { isAgent } from '../policy/agent.ts';

/** As with ssh, the exit code of a command that could not be run, or whose link broke. */
export const LINK_FAILED = 255;

/** Gives a command its links, and closes them after it. */
export async function withLinks<Result>(
  work: (links: Links) => Promise<Result>,
  options: Partial<LinksOptions> = {},
): Promise<Result> {
  // An agent's terminal is read and written by its model, so nothing is asked there.
  const mayPrompt = !isAgent() && [0, 1, 2].some((descriptor) => isatty(descriptor));
  const links = new Links({ ...readSettings(), mayPrompt, ...options });
  try {
    return await work(links);
  } finally {
    await links.close();
  }
}

/** For a command whose other exit codes all belong to what it runs. */
export function reportLinkFailure(error: unknown): number {
  if (!(error instanceof EnvhopError)) throw error;
  console.error(`envhop: ${error.message}`);
  return LINK_FAILED;
}
