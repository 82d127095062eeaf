import * as z from 'zod';
import { inertText } from '../../../base/text.ts';
import type { Json } from '../protocol.ts';
import { prefixed, type Style } from './styles.ts';

export const changesSchema = z.array(
  z.looseObject({ path: z.string(), diff: z.string(), kind: z.looseObject({ move_path: z.string().nullish() }) }),
);

/** The items that act in a target. */
export const itemSchema = z.discriminatedUnion('type', [
  z.looseObject({
    type: z.literal('commandExecution'),
    id: z.string(),
    command: z.string(),
    cwd: z.string(),
    status: z.string(),
    source: z.string().optional(),
    commandActions: z.array(
      z.looseObject({ type: z.string(), name: z.string().optional(), path: z.string().nullish() }),
    ),
    aggregatedOutput: z.string().nullish(),
    exitCode: z.number().nullish(),
  }),
  z.looseObject({ type: z.literal('fileChange'), id: z.string(), status: z.string(), changes: changesSchema }),
  z.looseObject({ type: z.literal('imageView'), id: z.string(), path: z.string() }),
]);

export type Item = z.infer<typeof itemSchema>;
type Command = Extract<Item, { type: 'commandExecution' }>;

/** Starts the command that stands for an image. A real one starts with a shell. */
export const IMAGE_COMMAND = 'view_image ';

export function labelItem(item: Item, target: string, style: Style): Json {
  if (item.type === 'fileChange') return { ...item, changes: labelChanges(item.changes, target, style) };
  if (item.type === 'commandExecution') return labelCommand(item, target, style);
  if (style.showsImages) return { ...item, path: prefixed(target, item.path) };
  const command = style.command(target, IMAGE_COMMAND + item.path);
  return { type: 'commandExecution', id: item.id, command, cwd: '/', status: 'completed', commandActions: [] };
}

export const labelChanges = (changes: z.infer<typeof changesSchema>, target: string, style: Style): Json[] =>
  changes.map(({ path, diff, kind, ...rest }) => ({
    ...rest,
    path: style.path(target, path),
    diff: style.text(diff),
    kind: kind.move_path ? { ...kind, move_path: style.path(target, kind.move_path) } : kind,
  }));

const labelCommand = (item: Command, target: string, style: Style): Json => ({
  ...item,
  command: style.command(target, item.command),
  cwd: style.text(item.cwd),
  commandActions: item.commandActions.map((action) => labelAction(action, target)),
  aggregatedOutput: item.aggregatedOutput && style.output(target, item.aggregatedOutput),
});

/** For a command that only reads, the TUI shows these in its place. */
function labelAction(action: Command['commandActions'][number], target: string): Json {
  const inert = Object.entries(action).map(([key, value]) => [
    key,
    typeof value === 'string' ? inertText(value) : value,
  ]);
  const [field, text] = action.type === 'read' ? ['name', action.name] : ['path', action.path];
  const shown =
    action.type === 'unknown'
      ? ['command', prefixed(target, String(action.command))]
      : [field, prefixed(target, text ?? '.')];
  return Object.fromEntries([...inert, shown]);
}

export const pathsOf = (changes: z.infer<typeof changesSchema>): string[] =>
  changes.flatMap(({ path, kind }) => (kind.move_path ? [path, kind.move_path] : [path]));
