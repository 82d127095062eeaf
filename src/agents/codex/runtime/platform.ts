import { machine, type } from 'node:os';

/**
 * How much of Codex's package is meant.
 * - `runtime`: what runs tools in a target.
 * - `agent`: can also converse. Models that call tools from code need one more program.
 * - `full`: all of it, for this machine. `files` names only what must be there.
 * - `bare`: a runtime of the one program, without `rg` and `bwrap`, for when no more can be had.
 */
export type Edition = 'runtime' | 'agent' | 'full' | 'bare';

export interface Platform {
  readonly edition: Edition;
  /** The suffix of Codex's npm package. */
  readonly npm: string;
  readonly triple: string;
  /** What the edition needs of that package. The largest comes last. */
  readonly files: readonly string[];
}

export const MANIFEST = 'codex-package.json';
export const PROGRAM = 'bin/codex';
/** The small program that makes Codex's sandbox on Linux. */
export const BWRAP = 'codex-resources/bwrap';

const CPUS = new Map([
  ['x86_64', ['x64', 'x86_64']],
  ['amd64', ['x64', 'x86_64']],
  ['aarch64', ['arm64', 'aarch64']],
  ['arm64', ['arm64', 'aarch64']],
]);

/** Takes what `uname -s` and `uname -m` print. */
export function platformOf(os: string, cpu: string, edition: Edition = 'runtime'): Platform | undefined {
  const [npm, rust] = CPUS.get(cpu) ?? [];
  if (!npm) return undefined;
  const extra = edition === 'runtime' ? [] : ['bin/codex-code-mode-host'];
  const files = (...own: string[]) =>
    edition === 'bare' ? [MANIFEST, PROGRAM] : [MANIFEST, ...own, ...extra, 'codex-path/rg', PROGRAM];
  if (os === 'Darwin') return { edition, npm: `darwin-${npm}`, triple: `${rust}-apple-darwin`, files: files() };
  if (os !== 'Linux') return undefined;
  return { edition, npm: `linux-${npm}`, triple: `${rust}-unknown-linux-musl`, files: files(BWRAP) };
}

export const hostPlatform = (edition?: Edition): Platform | undefined => platformOf(type(), machine(), edition);
