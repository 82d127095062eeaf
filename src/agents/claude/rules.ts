// Claude Code's permission rules, as they bear on envhop's tools.
import { resolve } from 'node:path';
import { parse, type SyntaxNode } from 'unbash';
import { UnreadableError } from '../../policy/shell/events.ts';
import { commandsIn } from '../../policy/shell/walk.ts';
import { type ClaudeArguments, findFlag, listOfFlag } from './arguments.ts';
import { TOOL_PREFIX } from './names.ts';
import { absoluteIn, pathMatcher, type Site } from './path-rules.ts';
import type { Saved } from './saved-settings.ts';
import type { Settings } from './user-settings.ts';

/** Names all of envhop's tools. */
const SERVER_RULE = TOOL_PREFIX.slice(0, -2);

export type Verdict = 'allow' | 'ask' | 'deny';

export interface PathRule {
  readonly verdict: 'ask' | 'deny';
  readonly rule: string;
}

const PATH_RULE = /^(Read|Edit|Write|NotebookEdit)\((?!!)(.+)\)$/s;

export const denial = (rule?: string): string =>
  `Nothing ran: a permission rule denies this${rule ? `: ${rule}` : ''}.`;

/** What else a rule may know a call by. */
interface Likeness {
  /** Claude Code's own tools whose work it does. */
  readonly builtIns?: readonly string[];
  /** What it types into a running command, which may be a shell. */
  readonly typed?: string;
}

export class Rules {
  /** Whether a hook of the person's wants to see each of Claude Code's prompts. */
  readonly hasPermissionHook: boolean;
  /** Whether a hook of the person's judges each call of Bash. */
  readonly hasBashHook: boolean;
  readonly #rules: Record<Verdict, string[]>;
  /** The saved allow rules that do not hold in the target. */
  readonly #heldBack: string[];
  readonly #isTrusted: boolean;
  /** The built-in tools that `--tools` leaves, if it is given. */
  readonly #tools: string[] | undefined;

  /** Saved allow rules were given for this machine. They hold in a target only if the person `trusts` it with them. */
  constructor(args: ClaudeArguments, given: Settings, { own, managed }: Saved, trusts = false) {
    const listed = (...flags: string[]) => listOfFlag(args, ...flags).flatMap(splitRules);
    const of = (verdict: Verdict, all: readonly Pick<Settings, 'permissions'>[]) =>
      all.flatMap((one) => one.permissions?.[verdict] ?? []);
    const mayAllow = !managed.some((policy) => policy.allowManagedPermissionRulesOnly);
    // Claude Code alone knows whether the person trusts the file that came with the repository.
    const personal = trusts ? own.filter(({ file }) => file !== resolve('.claude/settings.json')) : [];
    const tools = listed('--tools');
    this.#tools = findFlag(args, '--tools') && !tools.includes('default') ? tools : undefined;
    this.#isTrusted = trusts;
    this.#heldBack = trusts ? [] : of('allow', [...own, ...managed]);
    this.hasPermissionHook = [given, ...own, ...managed].some(({ hooks }) => hooks?.PermissionRequest);
    this.hasBashHook = [given, ...own, ...managed].some(({ hooks }) => [hooks?.PreToolUse ?? []].flat().some(seesBash));
    this.#rules = {
      allow: mayAllow ? [...listed('--allowedTools', '--allowed-tools'), ...of('allow', [given, ...personal])] : [],
      ask: of('ask', [given, ...own, ...managed]),
      deny: [...listed('--disallowedTools', '--disallowed-tools'), ...of('deny', [given, ...own, ...managed])],
    };
  }

  /** `tool` is one of envhop's. Rules for Bash hold for its `command`, if it has one. */
  judge(tool: string, command: string | undefined, { builtIns = [], typed }: Likeness = {}): Verdict | undefined {
    if (lacksAny(this.#tools, builtIns)) return 'deny';
    for (const verdict of ['deny', 'ask'] as const) {
      const isNamed = [SERVER_RULE, tool, ...builtIns].some((name) => this.#forbidsAll(verdict, name));
      // Text that cannot be read may hide anything. But what is typed need not be shell text at all.
      const catchesCommand = command !== undefined && (this.#catches(verdict, command) ?? true);
      const catchesTyped = typed?.split(/[\r\n]/).some((line) => this.#catches(verdict, line));
      if (isNamed || catchesCommand || catchesTyped) return verdict;
    }
    const isAllowed = this.#rules.allow.some((rule) => [SERVER_RULE, `${TOOL_PREFIX}*`, tool].includes(rule));
    return isAllowed || (command !== undefined && this.covers(command)) ? 'allow' : undefined;
  }

  get hasPathRules(): boolean {
    return [...this.#rules.deny, ...this.#rules.ask].some((rule) => PATH_RULE.test(rule));
  }

  /** Returns the strictest rule that holds for one of a file's names. What may not be read is not edited either. */
  judgePaths(purpose: 'read' | 'edit', paths: readonly string[], site: Site): PathRule | undefined {
    for (const verdict of ['deny', 'ask'] as const) {
      const catches = this.pathTest(verdict, purpose, site);
      const rule = paths.map(catches).find(Boolean);
      if (rule) return { verdict, rule };
    }
    return undefined;
  }

  /** Returns a function that finds a rule for a path, and is quick enough for a search's many files. */
  pathTest(verdict: PathRule['verdict'], purpose: 'read' | 'edit', site: Site): (path: string) => string | undefined {
    const tests = this.#rules[verdict].flatMap((rule) => {
      const [, tool, pattern] = PATH_RULE.exec(rule) ?? [];
      const applies = tool === 'Read' ? purpose === 'read' || verdict === 'deny' : purpose === 'edit';
      return pattern && applies ? { rule, matches: pathMatcher(pattern, site) } : [];
    });
    return (path) => tests.find(({ matches }) => matches(absoluteIn(site, path)))?.rule;
  }

  /** Whether an allow rule that Claude Code has applied holds in the target too. */
  holds(rule: string): boolean {
    return this.#rules.allow.includes(rule) || this.#isTrusted;
  }

  /** Whether Claude Code may allow a call of this tool by a rule that does not hold in the target. */
  holdsBack(tool: string): boolean {
    return this.#heldBack.some((rule) => rule.startsWith(tool) || /^[^(]*\*/.test(rule.replace(/^mcp__.*/, '')));
  }

  /** Whether a rule holds for every call of a tool: its name alone, which may have wildcards, or its name with `(*)`. */
  #forbidsAll(verdict: Verdict, tool: string): boolean {
    const names = this.#rules[verdict].flatMap((rule) => /^([\w*-]+)(\(\*{0,2}\))?$/.exec(rule.trim())?.[1] ?? []);
    return names.some((name) => new RegExp(`^${name.replace(/\*+/g, '.*')}$`).test(tool));
  }

  /** Whether anything that the text may start matches. There is no answer for text that cannot be read. */
  #catches(verdict: Verdict, text: string): boolean | undefined {
    const patterns = this.#bashPatterns(verdict);
    if (patterns.length === 0) return false;
    try {
      const started = [...commandsIn(text)].flatMap((one) =>
        one.kind === 'command' ? [[one.program, ...one.args]] : [],
      );
      const commands = [text, ...started.map((words) => words.join(' ')), ...(plainCommands(parse(text)) ?? [])];
      return commands.some((command) => patterns.some((pattern) => pattern.test(command)));
    } catch (error) {
      if (error instanceof UnreadableError) return undefined;
      throw error;
    }
  }

  /** Whether the allow rules that hold in the target allow all of a command line. */
  covers(text: string): boolean {
    if (this.#rules.allow.some((rule) => rule === 'Bash' || rule === 'Bash(*)')) return true;
    const patterns = this.#bashPatterns('allow');
    return plainCommands(parse(text))?.every((one) => patterns.some((pattern) => pattern.test(one))) ?? false;
  }

  #bashPatterns(verdict: Verdict): RegExp[] {
    return this.#rules[verdict].flatMap((rule) => /^Bash\((.+)\)$/s.exec(rule)?.[1] ?? []).map(toPattern);
  }
}

/** Without Glob and Grep, Claude Code searches with its other tools, so their absence forbids nothing. */
export const lacksAny = (offered: readonly string[] | undefined, needed: readonly string[]): boolean =>
  needed.some((name) => offered?.includes(name) === false && name !== 'Glob' && name !== 'Grep');

export const partsOf = (line: string): string[] | undefined => plainCommands(parse(line));

/** For a group of hooks in the settings. One whose matcher cannot be read may see anything. */
function seesBash(group: unknown): boolean {
  try {
    const { matcher = '' } = group as { matcher?: string };
    return matcher.includes('Bash') || new RegExp(matcher).test('Bash');
  } catch {
    return true;
  }
}

const splitRules = (text: string): string[] => text.match(/[^\s,(]+(\([^)]*\))?/g) ?? [];

function toPattern(rule: string): RegExp {
  const stem = rule.replace(/[: ]\*$/, '');
  const source = stem.replace(/[$()+.?[\\\]^{|}]/g, '\\$&').replaceAll('*', '.*');
  return new RegExp(`^${source}${stem === rule ? '' : '( .*)?'}$`, 's');
}

/** The commands of a text that is only a chain of them, with no substitution, assignment or file to write. */
function plainCommands(node: SyntaxNode): string[] | undefined {
  if (node.type === 'Statement') return plainCommands(node.command);
  if (node.type === 'Script' || node.type === 'AndOr' || node.type === 'Pipeline') {
    const parts = node.commands.map(plainCommands);
    const isBroken = 'errors' in node && node.errors;
    return isBroken || parts.includes(undefined) ? undefined : parts.flatMap((part) => part ?? []);
  }
  if (node.type !== 'Command' || !node.name || node.prefix.length > 0) return undefined;
  const words = [node.name, ...node.args].map((word) => (word.type === 'Word' ? word : undefined));
  const isPlain = words.every((word) => word && !/Expansion"|Substitution"/.test(JSON.stringify(word.parts ?? [])));
  const writesNothing = node.redirects.every(
    (one) => one.type === 'Redirect' && /^(>&\d|&?>\/dev\/null)$/.test(one.operator + one.target?.text),
  );
  return isPlain && writesNothing ? [words.map((word) => word?.text).join(' ')] : undefined;
}
