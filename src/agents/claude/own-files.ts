import { join, resolve } from 'node:path';
import { isInside } from './path-rules.ts';
import { configFolder } from './user-settings.ts';

const FOLDERS = ['plans', 'projects', 'skills', 'plugins', 'image-cache', 'agent-memory'];

/** In Claude Code's temporary folder: the output of background commands, pasted pictures and its own skills. */
const TEMPORARY = /^\/claude-\d+\/(bundled-skills|[^/]+\/[^/]+\/(tasks|images))\//;

/** Plans, memory, skills and long results stay on this machine, wherever the work is. */
export function isClaudesOwn(given: string): boolean {
  if (!given.startsWith('/')) return false;
  const path = resolve(given);
  const temporary = resolve(process.env.CLAUDE_CODE_TMPDIR || '/tmp');
  const isTemporary = [temporary, `/private${temporary}`].some(
    (folder) => isInside(folder, path) && TEMPORARY.test(path.slice(folder.length)),
  );
  return isTemporary || FOLDERS.some((name) => isInside(join(configFolder(), name), path));
}
