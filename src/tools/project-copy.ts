// A copy from or to the conversation's own project, for an agent that has no grant for `local`.

import { join, resolve } from 'node:path';
import { EnvhopError, messageOf, reworded } from '../base/error.ts';
import { count } from '../base/text.ts';
import { visibleLine } from '../base/visible.ts';
import { isLocal } from '../hops/target.ts';
import { type Copied, type Location, nameInFolder, type Progress } from '../machine/copy.ts';
import type { OwnProject } from '../threads/bring/own-project.ts';
import { type Installed, installIncoming, prepareIncoming } from '../workspace/copying/incoming.ts';
import { stageOutgoing } from '../workspace/copying/outgoing.ts';
import { pathInProject } from '../workspace/copying/project-path.ts';
import { withStage } from '../workspace/copying/stage.ts';
import { IgnoreRules } from '../workspace/ignore-rules.ts';
import { MAX_BYTES, MAX_FILES } from '../workspace/limits.ts';
import { toText } from '../workspace/paths.ts';
import { readWorkspaceSettings } from '../workspace/settings.ts';
import { problemLines } from '../workspace/summary.ts';
import { type CopyAllOptions, copyAll } from './copy.ts';

const MAX_NAMED = 20;

/** Where a local path is in the project, if it is. */
export function placeInProject({ project, cwd, home }: OwnProject, path: string): string | undefined {
  return pathInProject(project, resolve(cwd, /^~(\/|$)/.test(path) ? home + path.slice(1) : path));
}

/** Like `copyAll`, with each local side in the project. If that is the destination, there is one result for all. */
export function copyWithProject(
  own: OwnProject,
  sources: readonly Location[],
  to: Location,
  options: CopyAllOptions & { readonly signal: AbortSignal },
): Promise<Copied[]> {
  const { project, include, confirmHeld } = own;
  const rules = new IgnoreRules(project, { ...readWorkspaceSettings(project), include });
  const context = { project, rules, signal: options.signal };
  const isHere = ({ machine }: Location) => isLocal(machine.target);
  const placeOf = ({ path }: Location): string => {
    const place = placeInProject(own, path);
    if (place === undefined) throw new EnvhopError('not-granted', `${visibleLine(path)} is not in the local project.`);
    return place;
  };

  return withStage(project, async (stage) => {
    // Both are named as the project is, so that its own folder keeps its name in a copy.
    const [outgoing, incoming] = ['out', 'in'].map((name) => join(stage, name, project.root)) as [string, string];
    const inStage = (folder: string, side: Location): Location => ({
      machine: side.machine,
      path: join(folder, toText(placeOf(side))) + endingOf(side.path),
    });
    const unstaged = (text: string) => text.replaceAll(outgoing, project.root).replaceAll(incoming, project.root);
    const named = sources.filter(isHere).map(placeOf);
    if (isHere(to)) await prepareIncoming(context, placeOf(to), incoming);
    if (named.length > 0) await stageOutgoing(context, named, outgoing);

    const from = sources.map((source) => (isHere(source) ? inStage(outgoing, source) : source));
    const copying = isHere(to) ? copyBounded(from, inStage(incoming, to), options) : copyAll(from, to, options);
    const copies = await copying.catch((error: unknown) => {
      if (!(error instanceof EnvhopError)) throw error;
      const message = unstaged(messageOf(error));
      throw reworded(error, isHere(to) ? `${message} The project is as it was.` : message);
    });
    if (!isHere(to)) return copies.map((copied) => ({ ...copied, notes: copied.notes.map(unstaged) }));

    const source = [...new Set(sources.map(({ machine }) => machine.target.id))].join(', ');
    const installed = await installIncoming({ ...context, stage: incoming, source, confirmHeld });
    const leftOut = leftOutOf(installed);
    if (installed.files === 0 && leftOut.length > 0)
      throw new EnvhopError('refused', ['Nothing was copied.', ...leftOut].join('\n'));
    const { files, bytes, replaced } = installed;
    const undo = replaced > 0 ? [`It replaced ${count(replaced, 'file')}, which \`envhop undo\` puts back.`] : [];
    const notes = [...copies.flatMap((copied) => copied.notes.map(unstaged)), ...undo];
    const path = copies.length === 1 ? unstaged(copies[0]?.path ?? '') : join(project.root, toText(placeOf(to)));
    const skipped = copies.flatMap((copied) => copied.skipped);
    return [{ path, files, bytes, skipped, notes: [...notes, ...leftOut.map((line) => `\n${line}`)] }];
  });
}

/** To `cp`, a final `/.` means a folder's content, and a final `/` that it has to be a folder. */
const endingOf = (path: string): string => (nameInFolder(path) === '.' ? '/.' : path.endsWith('/') ? '/' : '');

/** A target must not fill this machine's disk. */
async function copyBounded(
  sources: readonly Location[],
  to: Location,
  options: CopyAllOptions & { signal: AbortSignal },
) {
  const tooMuch = new AbortController();
  const earlier = { files: 0, bytes: 0 };
  const onProgress = (progress: Progress) => {
    if (earlier.files + progress.files > MAX_FILES || earlier.bytes + progress.bytes > MAX_BYTES) tooMuch.abort();
    options.onProgress?.(progress);
  };
  const onCopied = ({ files, bytes }: Copied) =>
    Object.assign(earlier, { files: earlier.files + files, bytes: earlier.bytes + bytes });
  const signal = AbortSignal.any([options.signal, tooMuch.signal]);
  return copyAll(sources, to, { ...options, signal, onProgress, onCopied }).catch((error: unknown) => {
    if (!tooMuch.signal.aborted) throw error;
    const limits = `${MAX_FILES.toLocaleString('en')} files or ${MAX_BYTES / 1e9} GB`;
    throw new EnvhopError('over-limit', `That is over ${limits}, ignored ones included. Name smaller folders.`);
  });
}

function leftOutOf({ ignored, held, failed }: Installed): string[] {
  const names = ignored.slice(0, 5).map((path) => visibleLine(path, 200));
  return [
    ...(ignored.length > 0
      ? [`Left out ${count(ignored.length, 'file')} that the project ignores or git owns, such as ${names.join(', ')}.`]
      : []),
    ...problemLines('Held', held, MAX_NAMED),
    ...(held.length > 0 ? ["A held file is copied only after the person's yes. They can also use `envhop cp`."] : []),
    ...problemLines('Not written', failed, MAX_NAMED),
  ];
}
