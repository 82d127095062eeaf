import * as z from 'zod';
import { isObject } from '../../../base/json.ts';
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

/** The items that do nothing in a target, or whose calls are another server's. */
export const PASSIVE_ITEMS: readonly string[] = [
  'agentMessage',
  'collabAgentToolCall',
  'contextCompaction',
  'dynamicToolCall',
  'enteredReviewMode',
  'exitedReviewMode',
  'functionCallOutput',
  'hookPrompt',
  'imageGeneration',
  'mcpToolCall',
  'plan',
  'reasoning',
  'sleep',
  'subAgentActivity',
  'userMessage',
  'webSearch',
];

/** All that is relied on in an item of a newer Codex. */
export const anyItemSchema = z.looseObject({ type: z.string(), id: z.string() });

export type AnyItem = z.infer<typeof anyItemSchema>;

export const isKnownAction = ({ type }: Json): boolean =>
  itemSchema.options.some((option) => option.shape.type.value === type);

/** An item that envhop does not know is taken to act. */
export const mayAct = ({ type }: AnyItem): boolean => !PASSIVE_ITEMS.includes(type);

type Item = z.infer<typeof itemSchema>;
type Command = Extract<Item, { type: 'commandExecution' }>;

/** Starts the command that stands for an image. A real one starts with a shell. */
export const IMAGE_COMMAND = 'view_image ';

export function labelItem(anyItem: AnyItem, target: string, style: Style): Json {
  const item = itemSchema.safeParse(anyItem).data;
  if (!item) return labelWhatIsThere(anyItem, target, style);
  if (item.type === 'fileChange') return { ...item, changes: labelChanges(item.changes, target, style) };
  if (item.type === 'commandExecution') return labelCommand(item, target, style);
  if (style.showsImages) return { ...item, path: prefixed(target, item.path) };
  const command = style.command(target, IMAGE_COMMAND + item.path);
  return { type: 'commandExecution', id: item.id, command, cwd: '/', status: 'completed', commandActions: [] };
}

/** For an item in another form than the pinned Codex's: labels those of the usual fields that it still has. */
function labelWhatIsThere(item: Json, target: string, style: Style): Json {
  const labels: Record<string, (text: string) => string> = {
    command: (text) => style.command(target, text),
    path: (text) => style.path(target, text),
    aggregatedOutput: (text) => style.output(target, text),
    diff: style.text,
  };
  const label = (key: string, value: unknown): unknown => {
    if (typeof value === 'string') return Object.hasOwn(labels, key) ? labels[key]?.(value) : value;
    if (!Array.isArray(value)) return value;
    if (key === 'changes') return value.map((one) => (isObject(one) ? labelWhatIsThere(one, target, style) : one));
    return key === 'commandActions' ? value.map((one) => (isObject(one) ? labelAction(one, target) : one)) : value;
  };
  return Object.fromEntries(Object.entries(item).map(([key, value]) => [key, label(key, value)]));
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
function labelAction(action: Json, target: string): Json {
  const inert = Object.entries(action).map(([key, value]) => [
    key,
    typeof value === 'string' ? inertText(value) : value,
  ]);
  const [field, text] = action.type === 'read' ? ['name', action.name] : ['path', action.path];
  const shown =
    action.type === 'unknown'
      ? ['command', prefixed(target, String(action.command))]
      : [field, prefixed(target, String(text ?? '.'))];
  return Object.fromEntries([...inert, shown]);
}

/** The files that an item names, whatever else has changed in its form. */
export function pathsIn({ path, changes, kind }: Json): string[] {
  const own = [path, isObject(kind) && kind.move_path].filter((one) => typeof one === 'string');
  return [...own, ...(Array.isArray(changes) ? changes.filter(isObject).flatMap(pathsIn) : [])];
}
