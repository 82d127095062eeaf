import * as z from 'zod';
import { EnvhopError } from '../base/error.ts';
import { count } from '../base/text.ts';
import { splitLocation } from '../hops/location.ts';
import { isLocal, LOCAL } from '../hops/target.ts';
import { type Copied, type Location, shownLocation } from '../machine/copy.ts';
import type { OwnProject } from '../threads/bring/own-project.ts';
import type { Thread } from '../threads/thread.ts';
import { copyAll } from '../tools/copy.ts';
import { copyWithProject, placeInProject } from '../tools/project-copy.ts';
import { MAX_TEXT, type Workplace } from '../tools/tool.ts';
import { inTarget, type Parts, type Visit } from './target-tool.ts';
import type { Tool } from './tool.ts';

const MAX_SOURCES = 100;

export interface CopyPlan {
  readonly sources: readonly Location[];
  readonly destination: Location & Workplace;
  /** Its local sides are in the project, and under a workspace's rules. */
  readonly usesProject: boolean;
}

/** `permit` is for an agent whose own rules do not reach this tool. It throws to refuse a copy. */
export function copyTool<T extends Thread>(
  parts: Parts<T>,
  permit?: (thread: T, plan: CopyPlan) => Promise<void>,
): Tool {
  const location = z.string().min(1);
  return inTarget(
    {
      name: 'copy',
      description: 'Copy files as cp -R does. Each is a path, or TARGET:PATH such as local:src/a.',
      effect: 'edit',
      input: z.object({
        from: z
          .union([location, z.array(location).min(1).max(MAX_SOURCES)])
          .transform((one) => [one].flat().map(splitLocation)),
        to: location.transform(splitLocation),
      }),
      logged: ({ from, to }) => ({ action: 'copy', detail: `${from.map(asWritten).join(', ')} to ${asWritten(to)}` }),
      async run({ from, to }, visit) {
        const own = projectFor(from, to, visit, parts);
        const plan = await enterAll(from, to, own !== undefined, visit, parts);
        await permit?.(visit.thread, plan);
        const { sources, destination } = plan;
        const say = (text: string) => visit.note(`[${visit.target.id}] ${text}`);
        const warnings: string[] = [];
        const copy = own ? copyWithProject.bind(null, own) : copyAll;
        const copies = await copy(sources, destination, {
          signal: visit.signal,
          onProgress: ({ bytes }) => say(`copied ${count(bytes, 'byte')}`),
          onWarning(sentence) {
            say(sentence);
            warnings.push(sentence);
          },
        });
        const lines = [...copies.map((copied) => summaryOf(copied, destination)), ...warnings];
        return lines.join('\n').slice(0, MAX_TEXT);
      },
    },
    parts,
  );
}

type Side = ReturnType<typeof splitLocation>;

const asWritten = ({ target, path }: Side): string => (target ? `${target.id}:${path}` : path);

/** Without a grant for `local`, the conversation's project stands in for it, if every local side is in there. */
function projectFor<T extends Thread>(
  from: readonly Side[],
  to: Side,
  visit: Visit<T>,
  parts: Parts<T>,
): OwnProject | undefined {
  const isHere = ({ target = visit.target }: Side) => isLocal(target);
  const here = [...from, to].filter(isHere);
  if (here.length === 0 || parts.access.mayUse(visit.thread, LOCAL)) return undefined;
  const own = parts.workspaces.ownProject(visit.thread, visit.ask);
  if (!own || here.some(({ path }) => placeInProject(own, path) === undefined)) return undefined;
  if (own.isReadOnly && isHere(to))
    throw new EnvhopError('refused', 'Nothing was copied: in a read-only or plan mode, nothing comes home.');
  return own;
}

async function enterAll<T extends Thread>(
  from: readonly Side[],
  to: Side,
  usesProject: boolean,
  visit: Visit<T>,
  parts: Parts<T>,
) {
  const targets = [...from, to].map(({ target = visit.target }) => target);
  const contextOf = await visit.enterEach(usesProject ? targets.filter((target) => !isLocal(target)) : targets);
  const here = usesProject ? await parts.access.reach(visit.thread, LOCAL, async () => false) : undefined;
  const locate = ({ target = visit.target, path }: Side): Location & Workplace =>
    isLocal(target)
      ? { ...(here ?? contextOf(target)), cwd: parts.workspaces.localCwd(visit.thread), path }
      : { ...contextOf(target), path };
  const sources = from.map(locate);
  await Promise.all(sources.map(({ machine }) => machine.recoverChanges()));
  return { sources, destination: locate(to), usesProject };
}

function summaryOf({ files, bytes, path, skipped, notes }: Copied, to: Location): string {
  const left = skipped.length > 0 ? [`Left out ${count(skipped.length, 'special file')}, such as ${skipped[0]}.`] : [];
  const copied = `Copied ${count(files, 'file')}, ${count(bytes, 'byte')}, to ${shownLocation({ ...to, path })}.`;
  return [copied, ...left, ...notes].join(' ').replaceAll(' \n', '\n');
}
