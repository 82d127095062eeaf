// The person's rules for paths, as they bear on envhop's file tools.
import { splitLocation } from '../../hops/location.ts';
import { resolveTarget } from '../../hops/names.ts';
import type { Target } from '../../hops/target.ts';
import type { Entry } from '../../threads/entry.ts';
import type { Thread } from '../../threads/thread.ts';
import { namedPaths, parsePatch } from '../../tools/patch/parse.ts';
import { pathIn } from '../../tools/tool.ts';
import type { PathRule, Rules } from './rules.ts';
import { siteOf } from './sites.ts';

interface Named {
  readonly path: string;
  readonly purpose: 'read' | 'edit';
  readonly target?: Target | undefined;
}

/** Returns the strictest rule that holds for a path that the call names. */
export async function ruleForPaths(
  tool: string,
  input: Record<string, unknown>,
  { thread, entry, rules }: { thread: Thread; entry: Entry; rules: Rules },
): Promise<PathRule | undefined> {
  if (!rules.hasPathRules) return undefined;
  const here = input.environment_id ? resolveTarget(String(input.environment_id)) : thread.place.target;
  const judge = async ({ path, purpose, target = here }: Named) => {
    // Nothing may connect before the person is asked, so there the name has to do.
    if (!entry.mayUse(thread, target)) return rules.judgePaths(purpose, [path], siteOf(thread, target));
    const workplace = await entry.reach(thread, target, () => entry.permit(thread, [target]));
    const { path: named, realPath } = await workplace.machine.inspect(pathIn(workplace, path));
    return rules.judgePaths(purpose, [named, realPath], siteOf(thread, target, workplace.home));
  };
  const found = (await Promise.all(pathsOf(tool, input).map(judge))).filter((one) => one !== undefined);
  return found.find(({ verdict }) => verdict === 'deny') ?? found[0];
}

function pathsOf(tool: string, { path, patch, from, to }: Record<string, unknown>): Named[] {
  if (tool === 'copy') {
    const sources = [from].flat().map((one): Named => ({ ...splitLocation(String(one)), purpose: 'read' }));
    const destination: Named = { ...splitLocation(String(to)), purpose: 'edit' };
    // The destination may be a folder that they go into.
    const inside = sources.map((one) => ({
      ...destination,
      path: `${destination.path}/${one.path.split('/').at(-1)}`,
    }));
    return [...sources, destination, ...inside];
  }
  if (tool === 'apply_patch') {
    const { environment, operations } = parsePatch(String(patch));
    const target = environment ? resolveTarget(environment) : undefined;
    return namedPaths(operations).map((one) => ({ path: one, purpose: 'edit', target }));
  }
  return typeof path === 'string' && path ? [{ path, purpose: /^(write|edit)_/.test(tool) ? 'edit' : 'read' }] : [];
}
