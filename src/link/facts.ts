import { plainLine } from '../base/text.ts';
import FACTS from './scripts/facts.sh';
import type { Shell } from './shell.ts';

/** What a target says of itself when its link opens. */
export interface Facts {
  /** As `uname -s` and `uname -m` print them; empty where there is no `uname`. */
  readonly os: string;
  readonly cpu: string;
  readonly user: string;
  /** Where the last hop lands. */
  readonly cwd: string;
  /** Empty where the account has none. */
  readonly home: string;
  /** What runs an agent's commands: bash where there is one, whatever the login shell is. */
  readonly shell: 'bash' | 'sh';
  /** A private folder that goes when the link does; empty if nothing there is writable. */
  readonly scratch: string;
}

export async function readFacts(shell: Shell): Promise<Facts> {
  const { stdout } = await shell.run(FACTS);
  const [platform = '', name, uid = '', cwd = '/', scratch = '', home = '', bash] = stdout.toString().split('\0');
  const [os = '', cpu = ''] = plainLine(platform, 80).split(' ');
  return { os, cpu, user: plainLine(name || uid, 80), cwd, home, shell: bash ? 'bash' : 'sh', scratch };
}
