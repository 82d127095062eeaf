// On the local branch, a commit's files are one `git checkout` away from the disk, and count as tracked.
import { visibleLine } from '../../base/visible.ts';
import { IgnoreRules, isRuleFile } from '../ignore-rules.ts';
import { isReserved, toText } from '../paths.ts';
import type { Project } from '../project.ts';
import { matcherOf, readWorkspaceSettings } from '../settings.ts';
import type { LocalRepository } from './local-repository.ts';
import { idOf, LINK_MODE, modeOf, SUBMODULE_MODE, type TreeChange } from './tree-changes.ts';

export type ReasonToHold = (path: string, link?: string) => string | undefined;

const MAX_LINK_BYTES = 4096;
const MAX_LINKS = 1000;
const MAX_RULE_BYTES = 1e6;

const named = (path: string): string => visibleLine(toText(path), 200);

/** Why the branch must not move over commits that make these changes, one after the other. */
export async function findHeld(local: LocalRepository, changes: readonly TreeChange[], reasonToHold: ReasonToHold) {
  const links = new Map<string, string>();
  for (const { path, after } of changes) {
    const isLink = after !== null && modeOf(after) === LINK_MODE;
    if (isLink && !links.has(after)) {
      if (links.size === MAX_LINKS) return `they hold over ${MAX_LINKS} links`;
      if ((await local.sizeOf(idOf(after))) > MAX_LINK_BYTES) return `the link ${named(path)} is too long`;
      // The system reads a link's text only up to a NUL.
      links.set(after, (await local.blob(idOf(after))).toString('latin1').replace(/\0.*/s, ''));
    }
    const reason = isReserved(path)
      ? 'envhop never writes there'
      : reasonToHold(path, isLink ? links.get(after) : undefined);
    if (reason) return `a commit touches ${named(path)}, which is held: ${reason}`;
  }
  return undefined;
}

/** The same for their sum. Once a file that is ignored here is tracked, the next push would send it. */
export async function findIgnored(local: LocalRepository, changes: readonly TreeChange[], project: Project) {
  const rules = new IgnoreRules(project, readWorkspaceSettings(project));
  const isExcluded = matcherOf(rules.settings.exclude);
  const excluded = changes.find(({ path }) => isExcluded(path));
  if (excluded) return `a commit touches ${named(excluded.path)}, which envhop.toml excludes`;

  const added = changes.flatMap(({ path, before, after }) => {
    if (after && modeOf(after) === SUBMODULE_MODE) return before && modeOf(before) === SUBMODULE_MODE ? [] : `${path}/`;
    return after && !before ? path : [];
  });
  const ruleFiles = changes.filter(({ path }) => isRuleFile(path));
  if (added.length === 0 && ruleFiles.length === 0) return undefined;
  // This finds the repositories inside the project, which have rules of their own.
  await rules.list();
  const [ignored] = await rules.ignoredAmong(added);
  if (ignored !== undefined) return `a commit adds ${named(ignored)}, which is ignored here`;

  const texts = new Map<string, Buffer | null>();
  for (const { path, after } of ruleFiles) {
    const id = after && modeOf(after).startsWith('100') ? idOf(after) : null;
    if (id && (await local.sizeOf(id)) > MAX_RULE_BYTES) return `${named(path)} is too large to check`;
    texts.set(path, id ? await local.blob(id) : null);
  }
  const [exposed] = texts.size > 0 ? await rules.exposedBy(texts) : [];
  return exposed === undefined ? undefined : `with their ignore rules, ${named(exposed)} would no longer be ignored`;
}
