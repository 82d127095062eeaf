import { closeSync, fchmodSync, mkdirSync, openSync, symlinkSync, writeFileSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { EnvhopError } from '../../base/error.ts';
import type { IgnoreRules } from '../ignore-rules.ts';
import { checkLimits } from '../limits.ts';
import { type LocalFile, LocalFiles } from '../local-files.ts';
import { isWithin, onDisk, parentOf } from '../paths.ts';
import type { Project } from '../project.ts';
import { LINK } from '../version.ts';
import { barred, IS_IGNORED, lookAtNamed, shownPath } from './project-path.ts';

/** Puts what a push would send of these files and folders into `stage`, under the same paths. */
export async function stageOutgoing(
  { project, rules, signal }: { project: Project; rules: IgnoreRules; signal: AbortSignal },
  named: readonly string[],
  stage: string,
): Promise<void> {
  const kinds = named.map((path) => lookAtNamed(project, path));
  const listed = [...(await rules.list()).paths];
  const disk = new LocalFiles(project.root);
  const files = new Map<string, LocalFile>();
  for (const [index, path] of named.entries()) {
    if (!kinds[index]) throw new EnvhopError('not-found', `There is no ${shownPath(path)} in the local project.`);
    const within = listed.filter((one) => isWithin(one, path));
    const isIgnored = async () => kinds[index] === 'file' || (await rules.ignoredAmong([`${path}/`])).size > 0;
    if (within.length === 0 && path !== '' && (await isIgnored())) throw barred(path, IS_IGNORED);
    for (const one of within) {
      const file = disk.file(one);
      if (file) files.set(one, file);
    }
  }
  checkLimits('That copy would send', files);

  for (const [index, path] of named.entries())
    if (kinds[index] === 'folder') mkdirSync(onDisk(stage, path), { recursive: true });
  for (const [path, { mode }] of files) {
    signal.throwIfAborted();
    mkdirSync(onDisk(stage, parentOf(path)), { recursive: true });
    const link = mode === LINK ? disk.readLink(path) : undefined;
    if (link === undefined) await stageFile(disk, path, stage);
    else symlinkSync(Buffer.from(link, 'latin1'), onDisk(stage, path));
  }
}

async function stageFile(disk: LocalFiles, path: string, stage: string): Promise<void> {
  const file = disk.open(path);
  if (!file) return;
  const descriptor = openSync(onDisk(stage, path), 'wx');
  try {
    fchmodSync(descriptor, file.mode);
    for (const piece of file.pieces) {
      writeFileSync(descriptor, piece);
      await nextTurn();
    }
  } finally {
    closeSync(descriptor);
  }
  if (file.hasShrunk()) throw new EnvhopError('busy', `${shownPath(path)} changed while it was read. Copy again.`);
}
