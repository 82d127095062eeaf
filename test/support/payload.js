// A few small files that stand in for Codex's 306 MB, where a test is about the copying.
import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { hostPlatform } from '../../src/agents/codex/runtime/platform.ts';

/** Writes the files into `folder`, and returns them as a program for the cache. `downloads` counts its `files` calls. */
export function newProgram(folder, contents, name = 'codex-0.0.0-test') {
  const files = Object.entries(contents).map(([name, content]) => {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    const sha256 = async () => createHash('sha256').update(content).digest('hex');
    return { name, path, size: Buffer.byteLength(content), sha256 };
  });
  const program = {
    name,
    label: 'the runtime',
    fileNames: Object.keys(contents),
    downloads: 0,
    async files() {
      program.downloads++;
      return files;
    },
  };
  return program;
}

export const HELLO = '#!/bin/sh\necho hello\n';

/** Returns a folder laid out as Codex's package, with `program` in place of Codex. */
export function newCodexPayload({ home }, program) {
  const folder = join(home, 'payload');
  const contents = hostPlatform().files.map((name) => [name, name === 'bin/codex' ? program : HELLO]);
  newProgram(folder, Object.fromEntries(contents));
  return folder;
}
