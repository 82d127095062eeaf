// ssh runs a command without the account's profile, which is often what puts a program on PATH.

import { quote } from '../base/quote.ts';
import type { Hop } from '../hops/hop.ts';

// On stdin, since tcsh takes -l only alone. `env` reads the same in every shell.
const EXTEND_PATH = `PATH=$PATH$(echo 'echo; exec env' | "\${SHELL:-sh}" -l 2>/dev/null | sed -n '/^PATH=/{s//:/p;q;}')`;

/** The start of a script behind `hop`, which adds the profile's folders to PATH. */
export const withProfile = (hop: Hop | undefined): string => (hop?.entersAccount ? `${EXTEND_PATH}\n` : '');

/** The same, but the profile is read only if the program, given as a shell word, is not found without it. */
export const finding = (program: string, hop: Hop | undefined): string =>
  hop?.entersAccount ? `command -v -- ${program} >/dev/null 2>&1 || ${EXTEND_PATH}\n` : '';

/** A script that runs its arguments, which call the client of `hop`, behind `from`. */
export const callingClient = (hop: Hop, from: Hop | undefined): string =>
  `${finding(quote(hop.client), from)}exec "$@"`;
