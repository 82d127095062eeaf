// The real Codex that the lab runs: the checkout's own, or the npm install whose `codex` ENVHOP_TEST_CODEX names.
import { readdirSync, readFileSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { ROOT } from './programs.js';

/** `folder` holds the native program and its helpers, from which a target's runtime is copied. */
export function findCodex() {
  const command = realpathSync(process.env.ENVHOP_TEST_CODEX || join(ROOT, 'node_modules/@openai/codex/bin/codex.js'));
  const { version } = JSON.parse(readFileSync(join(command, '../../package.json'), 'utf8'));
  const native = createRequire(command).resolve(`@openai/codex-${process.platform}-${process.arch}/package.json`);
  const vendor = join(dirname(native), 'vendor');
  return { command, version, folder: join(vendor, readdirSync(vendor)[0]) };
}
