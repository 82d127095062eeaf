import { machine, type } from 'node:os';

/** `agent` can also converse: models that call tools from code need one more program. */
export type Edition = 'runtime' | 'agent';

export interface Platform {
  readonly edition: Edition;
  /** The suffix of Codex's npm package. */
  readonly npm: string;
  readonly triple: string;
  /** What the runtime needs of that package. The largest comes last. */
  readonly files: readonly string[];
}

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
  const extra = edition === 'agent' ? ['bin/codex-code-mode-host'] : [];
  const files = (...own: string[]) => ['codex-package.json', ...own, ...extra, 'codex-path/rg', 'bin/codex'];
  if (os === 'Darwin') return { edition, npm: `darwin-${npm}`, triple: `${rust}-apple-darwin`, files: files() };
  if (os !== 'Linux') return undefined;
  return { edition, npm: `linux-${npm}`, triple: `${rust}-unknown-linux-musl`, files: files(BWRAP) };
}

export const hostPlatform = (): Platform | undefined => platformOf(type(), machine());
