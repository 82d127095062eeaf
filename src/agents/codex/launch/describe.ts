import { hasCode, messageOf, reworded } from '../../../base/error.ts';
import { PINNED_VERSION } from '../install/pinned.ts';
import { FETCH_COMMAND } from '../install/pinned-package.ts';
import { parseArguments } from './arguments.ts';
import { findCodexes } from './binary.ts';
import { planLaunch } from './plan.ts';
import { preflight } from './preflight.ts';

/** No thread is started, so Codex never calls it. */
const UNUSED_URL = 'http://127.0.0.1:9/mcp';

/** For `doctor`: makes the choice that `envhop codex` would, but fetches nothing. */
export async function describeCodex(): Promise<string> {
  const args = parseArguments([]);
  const onDisk = findCodexes();
  try {
    const { binary, version } = await preflight(args, planLaunch(args), UNUSED_URL, { candidates: onDisk });
    const untested = version === PINNED_VERSION ? '' : ` (untested; envhop was tested with ${PINNED_VERSION})`;
    return `${version}, ${binary.pinned ? "envhop's own" : 'your own'}: ${binary.command}${untested}`;
  } catch (error) {
    if (onDisk.some(({ pinned }) => pinned) || !hasCode(error, 'missing-program', 'unsupported')) throw error;
    const advice = `envhop fetches Codex ${PINNED_VERSION} when it is first needed, or now with \`${FETCH_COMMAND}\`.`;
    throw reworded(error, `${messageOf(error)} ${advice}`);
  }
}
