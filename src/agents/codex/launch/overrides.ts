// Codex's config as a tree, and as the `-c KEY=TOML` flags that set it for one run without touching any file.

import { parse, TomlDate } from 'smol-toml';
import { EnvhopError } from '../../../base/error.ts';
import { isObject } from '../../../base/json.ts';
import { plainLine } from '../../../base/text.ts';
import type { Json } from '../protocol.ts';

const isTable = (value: unknown): value is Json => isObject(value) && !(value instanceof TomlDate);

/** Reads `a.b=VALUE` as Codex does: the value is TOML if it parses, and text if not. */
export function parseOverride(text: string): Json {
  const equals = text.indexOf('=');
  if (equals < 1) throw new EnvhopError('invalid-input', `-c takes KEY=VALUE, and "${plainLine(text)}" is not that.`);
  const path = text.slice(0, equals).trim().split('.');
  return path.reduceRight<unknown>((value, key) => ({ [key]: value }), parseValue(text.slice(equals + 1))) as Json;
}

function parseValue(text: string): unknown {
  try {
    return parse(`value = ${text}`).value;
  } catch {
    return text.trim().replace(/^["']+|["']+$/g, '');
  }
}

/** Later trees win, table by table. */
export function merge(...trees: readonly Json[]): Json {
  const merged = new Map<string, unknown>();
  for (const [key, value] of trees.flatMap(Object.entries)) {
    const earlier = merged.get(key);
    merged.set(key, isTable(earlier) && isTable(value) ? merge(earlier, value) : value);
  }
  return Object.fromEntries(merged);
}

/** One flag per top-level key, since a dotted key cannot hold a dot, as paths and hook keys do. */
export const toFlags = (tree: Json): string[] =>
  Object.entries(tree).flatMap(([key, value]) => ['-c', `${key}=${inlineToml(value)}`]);

export function inlineToml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inlineToml).join(',')}]`;
  if (value instanceof TomlDate) return value.toISOString();
  // JSON's strings are TOML's, but for DEL.
  if (!isTable(value)) return JSON.stringify(value).replaceAll('\x7f', '\\u007f');
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return `{${members.map(([key, member]) => `${inlineToml(key)}=${inlineToml(member)}`).join(',')}}`;
}

const SECRET_KEY = /token$|headers$|^(env|set|query_params)$/;

/** Takes out the values that may be secret, by dotted key: a command line is visible to every user of the machine. */
export function splitSecrets(tree: Json, path: readonly string[] = []): { open: Json; secret: Json } {
  const open: Json = {};
  const secret: Json = {};
  for (const [key, value] of Object.entries(tree)) {
    const keys = [...path, key];
    const isSecret = keys.some((part) => SECRET_KEY.test(part)) && !keys.some((part) => part.includes('.'));
    if (isSecret && !isTable(value)) secret[keys.join('.')] = value;
    else if (!isTable(value)) open[key] = value;
    else {
      const inner = splitSecrets(value, keys);
      open[key] = inner.open;
      Object.assign(secret, inner.secret);
    }
  }
  return { open, secret };
}
