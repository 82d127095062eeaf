import { dropError } from '../base/trace.ts';
import { Commits } from './commits/commits.ts';
import { isEmptied } from './emptied.ts';
import { Holds } from './held.ts';
import { settleLocalIntents } from './intents.ts';
import { caseClashes } from './letter-case.ts';
import { RemoteChanges } from './remote-changes.ts';
import type { Setting } from './sync.ts';
import { LINK } from './version.ts';

/** Scans the project and the copy at the same time, with all else that can overlap. */
export async function lookAtBothSides(setting: Setting) {
  const { project, machine, request, signal, rules, tree, copy } = setting;
  const local = tree.refresh(rules);
  const remote = new RemoteChanges(copy, rules, tree);
  const scanCopy = () => copy.scan((top) => local.then(() => remote.skipIgnored(top)));
  const commitsAt = (folder: string) =>
    project.isRepository
      ? new Commits({ project, machine, folder, stateFolder: copy.state.folder, signal })
      : undefined;
  const [assumed, scanning] = [copy.state, scanCopy()];
  const expected = copy.knownFolder === undefined ? undefined : commitsAt(copy.knownFolder);
  expected?.prefetch();
  let holds: Promise<Holds> | undefined;
  const holdsOf = () => {
    holds ??= local.then(() => {
      const links = [];
      for (const [path, { mode }] of tree.files) if (mode === LINK) links.push(path);
      return Holds.of(project, rules.repositories, links);
    });
    return holds;
  };
  if (request.pull) holdsOf().catch(dropError('finding the held places ahead of time'));
  // Neither may go on once the lock is released.
  await Promise.allSettled([local, scanning]);
  await local;
  let scan = await scanning;

  const wasMarked = copy.isMarked;
  const isBlank = !wasMarked && scan.entries.size <= 1;
  // Only a copy with a marker can tell whether its disk ignores letter case.
  if (!scan.marker && request.push && !request.dryRun && caseClashes([], [...tree.files.keys()]).size > 0) {
    await copy.mark();
    scan = await scanCopy();
  }
  settleLocalIntents(project.root, copy.state);
  if (scan.exists) await remote.follow(scan);
  const commits = copy.state === assumed && copy.folder === copy.knownFolder ? expected : commitsAt(copy.folder);
  return {
    remote,
    commits,
    holdsOf,
    /** No state describes it. */
    isStranger: !wasMarked,
    isEmpty: isBlank || (wasMarked && isEmptied(copy.state)),
  };
}
