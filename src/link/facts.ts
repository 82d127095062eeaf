import { plainLine } from '../config/text.ts';
import type { Shell } from './shell.ts';

/** What a target says of itself when its link opens. */
export interface Facts {
  /** As `uname -s` and `uname -m` print them; empty where there is no `uname`. */
  readonly os: string;
  readonly machine: string;
  readonly user: string;
  /** Where the last hop lands. */
  readonly cwd: string;
  /** A private folder that goes when the link does; empty if nothing there is writable. */
  readonly scratch: string;
}

/** Runs in the live shell itself, which owns the scratch folder. */
export const SHELL_SET_UP = `scratch=
for base in "\${XDG_RUNTIME_DIR-}" "\${TMPDIR-}" /tmp /dev/shm; do
  [ -n "$base" ] && scratch=$(mktemp -d "$base/envhop-XXXXXX" 2>/dev/null) && break
done
trap '[ -z "$scratch" ] || rm -rf "$scratch"' EXIT
trap exit HUP PIPE TERM`;

const PROBE = `printf '%s\\000' "$(uname -sm)" "$(id -un 2>/dev/null || :)" "$(id -u)" "$PWD" "$scratch"`;

export async function readFacts(shell: Shell): Promise<Facts> {
  const { stdout } = await shell.run(PROBE);
  const [platform = '', name, uid = '', cwd = '/', scratch = ''] = stdout.toString().split('\0');
  const [os = '', machine = ''] = plainLine(platform, 80).split(' ');
  return { os, machine, user: plainLine(name || uid, 80), cwd, scratch };
}
