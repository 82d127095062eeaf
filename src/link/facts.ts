import { plainLine } from '../base/text.ts';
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

/** Runs in the live shell itself, which owns the scratch folder. A login file may have put zsh in the place of sh. */
export const SHELL_SET_UP = `[ -z "\${ZSH_VERSION-}" ] || emulate sh
scratch= leaving=
for base in "\${XDG_RUNTIME_DIR-}" "\${TMPDIR-}" /tmp /dev/shm; do
  [ -n "$base" ] && scratch=$(mktemp -d "$base/envhop-XXXXXX" 2>/dev/null) && break
done
trap '[ -z "$scratch" ] || rm -rf "$scratch"; eval "$leaving"' EXIT
trap exit HUP PIPE TERM`;

const PROBE = `printf '%s\\000' "$(uname -sm)" "$(id -un 2>/dev/null || :)" "$(id -u)" "$PWD" "$scratch" \\
  "\${HOME-}" "$(command -v bash)"`;

export async function readFacts(shell: Shell): Promise<Facts> {
  const { stdout } = await shell.run(PROBE);
  const [platform = '', name, uid = '', cwd = '/', scratch = '', home = '', bash] = stdout.toString().split('\0');
  const [os = '', cpu = ''] = plainLine(platform, 80).split(' ');
  return { os, cpu, user: plainLine(name || uid, 80), cwd, home, shell: bash ? 'bash' : 'sh', scratch };
}
