// ssh runs a program for each question. envhop's sends the question up the hop's stderr and waits at a pipe for the
// answer, so it works the same on this machine and on a host on the way. An answer is in no argv, variable or file.
import { accessSync, constants, existsSync, writeFileSync } from 'node:fs';
import { socketFolder } from '../../base/folders.ts';
import type { Link } from '../link.ts';
import { finish, type SideStream } from '../stream.ts';

// With no answer it ends ssh, which would otherwise try an empty password and count towards a lock-out.
const ASKPASS = `#!/bin/sh
[ "\${SSH_ASKPASS_PROMPT-}" != none ] || exit 0
pipe=$0.$$
mkfifo -m 600 "$pipe" && printf '%s%s %s\\000' "$ENVHOP_NONCE" $$ "$1" >&2 && IFS= read -r answer <"$pipe"
answered=$?
rm -f "$pipe"
[ "$answered" = 0 ] || { kill $PPID; exit 1; }
printf '%s\\n' "$answer"
`;

/** Returns the program's path on the side from which a hop is taken, unless nothing can be run from there. */
export async function installAskpass(near: Link): Promise<string | undefined> {
  if (!near.hop) return installHere();
  const { scratch } = (await near.open()).facts;
  const path = `${scratch}/askpass`;
  const install = '[ -f "$1" ] || { printf %s "$2" >"$1" && chmod 700 "$1"; }; [ -x "$1" ]';
  return scratch && (await near.run(install, [path, ASKPASS])).status === 0 ? path : undefined;
}

function installHere(): string | undefined {
  const path = `${socketFolder()}/askpass`;
  try {
    if (!existsSync(path)) writeFileSync(path, ASKPASS, { mode: 0o700 });
    accessSync(path, constants.X_OK);
    return path;
  } catch {
    return undefined;
  }
}

/** Before OpenSSH 8.4, the program is run only where there seems to be a display. */
export const withAskpass = (path: string, nonce: string, argv: readonly string[]): string[] => [
  'sh',
  '-c',
  'export SSH_ASKPASS="$1" SSH_ASKPASS_REQUIRE=force ENVHOP_NONCE="$2" DISPLAY="${DISPLAY:-none}"; shift 2; exec "$@"',
  'sh',
  path,
  nonce,
  ...argv,
];

/** Opened before the person is asked, so that the waiting program ends if envhop or the link does. */
export async function openAnswerPipe(near: Link, pipe: string): Promise<(answer?: string) => Promise<void>> {
  const stream: SideStream = await near.stream('[ -p "$1" ] && cat >"$1"', [pipe]);
  return async (answer) => {
    stream.stdin.end(answer === undefined ? '' : `${answer}\n`);
    const timer = setTimeout(stream.destroy, near.options.connectSeconds * 1000);
    await finish(stream).catch(() => {});
    clearTimeout(timer);
  };
}
