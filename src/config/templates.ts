// The tables `[templates.NAME]` of config.toml. The flags of `envhop new` and `envhop run` obey the same rules.

import { parseDuration } from '../base/duration.ts';
import { EnvhopError } from '../base/error.ts';
import { isObject } from '../base/json.ts';
import { plainLine } from '../base/text.ts';

/** What to create, as an engine gets it. */
export interface Spec {
  readonly image?: string;
  /** `all`, a count, or `device=0,1`. On a cluster also a type and a count, as in `a100:2`. */
  readonly gpus?: string;
  /** A number, such as `4` or `0.5`. */
  readonly cpus?: string;
  /** A whole number and `k`, `m`, `g` or `t`, in powers of 1024. */
  readonly memory?: string;
  /** Each is `SOURCE[:TARGET[:ro]]`. */
  readonly mounts?: readonly string[];
  readonly network?: string;
  readonly namespace?: string;
  readonly partition?: string;
  /** For the engine's client, each as one word. */
  readonly flags?: readonly string[];
}

export interface Template extends Spec {
  readonly engine?: string;
  readonly ttl?: string;
  readonly idle?: string;
  /** An agent may use it with nobody to ask, even if it has mounts or flags. */
  readonly unattended?: boolean;
}

const MAX_SECONDS = 365 * 86_400;
const WORD = /^\w[\w.:,/-]{0,200}$/;

const matching = (pattern: RegExp) => (text: string) => (pattern.test(text) ? text : undefined);

function duration(text: string): string | undefined {
  const seconds = parseDuration(text) ?? 0;
  return seconds > 0 && seconds <= MAX_SECONDS ? text : undefined;
}

/** For each key, a reader that returns the value in its one spelling, and what the value must be. */
const VALUES = {
  engine: [(text) => matching(/^[a-z0-9]{1,20}$/)(text.toLowerCase()), 'the name of an engine, such as docker'],
  image: [matching(/^[\w/~.][\w.:@/+~-]{0,500}$/), 'the name of an image, such as python:3'],
  gpus: [
    (text) =>
      matching(/^(all|([a-z][\w.-]{0,40}:)?[1-9]\d{0,2}|device=[\w-]+(,[\w-]+){0,63})$/i)(
        text.replace(/^all$/i, 'all'),
      ),
    'all, a count such as 2, or device=0,1',
  ],
  cpus: [matching(/^(?=.*[1-9])\d{1,4}(\.\d{1,3})?$/), 'a number above 0, such as 4'],
  memory: [
    (text) => /^([1-9]\d{0,8}) ?([kmgt])i?b?$/.exec(text.toLowerCase())?.slice(1).join(''),
    'a size such as 16g',
  ],
  network: [matching(WORD), 'the name of a network, such as none'],
  namespace: [matching(WORD), 'the name of a namespace'],
  partition: [matching(WORD), 'the name of a partition'],
  ttl: [duration, 'a time such as 90m, 8h or 2d, up to 365d'],
  idle: [duration, 'a time such as 30m or 1h, up to 365d'],
} satisfies Record<string, readonly [(text: string) => string | undefined, string]>;

const LISTS = {
  mounts: [
    /^(\/[^:\0]*|\w[\w.-]*(?=:))(:\/[^:\0]*(:r[ow])?)?$/,
    'SOURCE:TARGET or SOURCE:TARGET:ro, with whole paths such as /data:/data',
  ],
  flags: [/^(?!-[\w-]+ )[^\0]+$/, 'one word, such as --shm-size=8g'],
} as const;

const KEYS = [...Object.keys(VALUES), ...Object.keys(LISTS), 'unattended'];

/** Checks each value that is set. `refuse` gets its key, and the rest of the sentence. */
export function readTemplate(table: object, refuse: (key: string, fault: string) => Error): Template {
  const read = (key: string, value: unknown) => {
    if (!KEYS.includes(key)) throw refuse(`"${plainLine(key, 80)}"`, `is no key. There are ${KEYS.join(', ')}`);
    if (key === 'unattended') {
      if (typeof value !== 'boolean') throw refuse(key, 'must be true or false, without quotes');
      return value;
    }
    if (key === 'mounts' || key === 'flags') {
      const [pattern, rule] = LISTS[key];
      if (Array.isArray(value) && value.every((item) => typeof item === 'string' && pattern.test(item))) return value;
      throw refuse(key, `must be ${Array.isArray(value) ? '' : 'a list in [ ] of '}${rule}`);
    }
    const [reader, rule] = VALUES[key as keyof typeof VALUES];
    const text = ['string', 'number'].includes(typeof value) ? reader(String(value).trim()) : undefined;
    if (text === undefined) throw refuse(key, `must be ${rule}`);
    return text;
  };
  const given = Object.entries(table).filter(([, value]) => value !== undefined);
  return Object.fromEntries(given.map(([key, value]) => [key, read(key, value)]));
}

/** By name, in lower case. `settings` are the names that belong above every table. */
export function readTemplates(tables: unknown, file: string, settings: readonly string[]): Map<string, Template> {
  if (!isObject(tables) || !Object.values(tables).every(isObject)) {
    const example = 'Write a heading such as [templates.torch], and image = "pytorch/pytorch" under it.';
    throw new EnvhopError('invalid-settings', `${file}: templates holds one table for each name. ${example}`);
  }
  const templates = new Map<string, Template>();
  for (const [name, table] of Object.entries(tables as Record<string, object>)) {
    const refuse = (key: string, fault: string) =>
      new EnvhopError('invalid-settings', `${file}, under [templates.${plainLine(name, 80)}]: ${key} ${fault}.`);
    if (!/^[a-z0-9][\w-]*$/i.test(name)) throw refuse('the name', 'may hold only letters, digits, "_" and "-"');
    if (templates.has(name.toLowerCase())) throw refuse('the name', 'is there twice; letter case does not count');
    const setting = settings.find((key) => key in table);
    if (setting) throw refuse(setting, 'is a setting. Move it above the first table');
    templates.set(name.toLowerCase(), readTemplate(table, refuse));
  }
  return templates;
}
