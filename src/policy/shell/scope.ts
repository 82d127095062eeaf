import { posix } from 'node:path';
import type { SyntaxNode } from 'unbash';
import { isKnown, type RouteStep, type Stream, UNKNOWN, UnreadableError } from './events.ts';

const MAX_STEPS = 50_000;
const MAX_DEPTH = 64;

/** What is known of one shell at one point in the text. */
export class Scope {
  /** A plain variable is an array of one. `@` holds the positional parameters. */
  variables = new Map<string, readonly string[]>();
  exported = new Set<string>();
  functions = new Map<string, SyntaxNode>();
  route: readonly RouteStep[] = [];
  stdin: Stream = UNKNOWN;
  block = '';
  captured = false;
  /** Files that the text has written on this machine, by path. Subshells share it. */
  written = new Map<string, Stream>();
  /** Every scope of one walk shares it. */
  used = { steps: 0, depth: 0, blocks: 0 };

  constructor(cwd: string, home: string) {
    this.set('PWD', cwd);
    this.set('HOME', home);
    this.exported.add('PWD').add('HOME');
  }

  get cwd(): string {
    return this.get('PWD');
  }

  get(name: string): string {
    return this.variables.get(name)?.[0] ?? UNKNOWN;
  }

  set(name: string, value: string): void {
    this.variables.set(name, [value]);
  }

  export(name: string, value: string): void {
    this.set(name, value);
    this.exported.add(name);
  }

  resolve(path: string): string {
    return resolvePath(this.cwd, path);
  }

  enter(folder: string): void {
    this.set('OLDPWD', this.cwd);
    this.set('PWD', this.resolve(folder));
  }

  environment(): Map<string, string> {
    return new Map([...this.exported].map((name) => [name, this.get(name)]));
  }

  subshell(): Scope {
    const copies = {
      variables: new Map(this.variables),
      exported: new Set(this.exported),
      functions: new Map(this.functions),
    };
    return Object.assign(new Scope('', ''), this, copies);
  }

  /** A new shell on this machine, which inherits only what was exported. */
  child(args: readonly string[]): Scope {
    const child = this.subshell();
    child.variables = new Map([...this.variables].filter(([name]) => this.exported.has(name)));
    child.variables.set('@', args);
    return child;
  }

  beyond(route: readonly RouteStep[]): Scope {
    const { stdin, block, used } = this;
    return Object.assign(new Scope(UNKNOWN, UNKNOWN), { stdin, block, used, route: [...this.route, ...route] });
  }

  /** A part that may or may not run. Pass it to `merge` afterwards. */
  conditional(): Scope {
    return Object.assign(this.subshell(), { block: `${this.block}${++this.used.blocks}/` });
  }

  merge(conditional: Scope): void {
    for (const [name, value] of conditional.variables) {
      if (String(this.variables.get(name)) !== String(value)) this.set(name, UNKNOWN);
    }
    this.exported = conditional.exported;
    this.functions = conditional.functions;
  }

  /** Counts one step down. The caller steps back up with `ascend`. */
  descend(): void {
    if (++this.used.depth > MAX_DEPTH) throw new UnreadableError(`it nests more than ${MAX_DEPTH} deep`);
    if (++this.used.steps > MAX_STEPS) throw new UnreadableError(`it has more than ${MAX_STEPS} steps`);
  }

  ascend(): void {
    this.used.depth--;
  }
}

export function resolvePath(base: string, path: string): string {
  if (!isKnown(path)) return UNKNOWN;
  if (posix.isAbsolute(path)) return posix.resolve(path);
  return isKnown(base) ? posix.resolve(base, path) : `${base}/${path}`;
}
