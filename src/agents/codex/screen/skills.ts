// Codex gives the model the skills of the thread's target, but lists for the TUI those of the local folder.
import { posix } from 'node:path';
import * as z from 'zod';
import { plainLine } from '../../../base/text.ts';
import { dropError, traceDropped } from '../../../base/trace.ts';
import { isLocal } from '../../../hops/target.ts';
import type { Machine } from '../../../machine/machine.ts';
import type { Entry } from '../../../threads/entry.ts';
import { prefixed } from '../labels/styles.ts';
import type { Json } from '../protocol.ts';
import type { CodexThread } from '../threads/thread.ts';

const skillSchema = z.looseObject({ scope: z.string() });
export const skillsListSchema = z.looseObject({ data: z.array(z.looseObject({ skills: z.array(skillSchema) })) });
const headerSchema = z.object({ name: z.string().optional(), description: z.string() });

/** In a target, Codex does not read `.codex/skills`. */
const FOLDER = '.agents/skills';
/** As deep as Codex looks. */
const DEPTH = 6;
const MAX_SKILLS = 200;
const HEADER_BYTES = 16 << 10;

/** Puts the skills of the target's project in the place of the local project's. The user's own stay. */
export async function withTargetsSkills(reply: unknown, thread: CodexThread, entry: Entry<CodexThread>) {
  const list = skillsListSchema.safeParse(reply).data;
  const { target, cwd } = thread.place;
  if (!list || isLocal(target)) return reply;
  const found = await entry
    .reachUnasked(thread, target)
    .then((machine) => skillsIn(machine, cwd))
    .catch(dropError("listing a target's skills"));
  const data = list.data.map((one) => ({
    ...one,
    skills: [...(found ?? []), ...one.skills.filter(({ scope }) => scope !== 'repo')],
  }));
  return { ...list, data };
}

/** Those of each folder from `cwd` up to the top of its repository. */
async function skillsIn(machine: Machine, cwd: string): Promise<Json[]> {
  const upwards = cwd.split('/').map((_, index, parts) => parts.slice(0, parts.length - index).join('/'));
  const described = await machine.describe(upwards.flatMap((folder) => [`${folder}/.git`, `${folder}/${FOLDER}`]));
  const top = upwards.findIndex((_, index) => described[2 * index]?.kind !== 'missing');
  const roots = upwards.filter((_, index) => index <= Math.max(top, 0) && described[2 * index + 1]?.kind === 'folder');
  const files = await Promise.all(roots.map((root) => skillFilesIn(machine, `${root}/${FOLDER}`)));
  const skills = await Promise.all(
    files
      .flat()
      .slice(0, MAX_SKILLS)
      .map((path) => readSkill(machine, path)),
  );
  return skills.filter((skill) => skill !== undefined);
}

async function skillFilesIn(machine: Machine, root: string): Promise<string[]> {
  const { entries } = await machine.walk(root, { depth: DEPTH, followLinks: true, skipHidden: true });
  return entries.filter(({ name }) => posix.basename(name) === 'SKILL.md').map(({ name }) => `${root}/${name}`);
}

async function readSkill(machine: Machine, path: string): Promise<Json | undefined> {
  try {
    // Codex knows a skill by its real path.
    const [{ default: YAML }, { realPath }, start] = await Promise.all([
      import('yaml'),
      machine.inspect(path),
      machine.readRange(path, 0, HEADER_BYTES),
    ]);
    const [, yaml = ''] = /^\uFEFF?---\r?\n(.*?)\r?\n---/s.exec(start.toString()) ?? [];
    const { name = posix.basename(posix.dirname(path)), description } = headerSchema.parse(
      YAML.parse(yaml, { logLevel: 'error' }),
    );
    const shown = { name: plainLine(name, 64), description: prefixed(machine.target.id, plainLine(description)) };
    return { ...shown, path: realPath, scope: 'repo', enabled: true, pluginId: null };
  } catch (error) {
    traceDropped('reading a skill', error);
    return undefined;
  }
}
