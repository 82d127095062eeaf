// Whether one of envhop's tools runs, is asked about or is refused, as Claude Code would decide for its own.
import { plainLine } from '../../base/text.ts';
import { splitLocation } from '../../hops/location.ts';
import { resolveTarget } from '../../hops/names.ts';
import type { Target } from '../../hops/target.ts';
import { leaseFrom, switchInput, targetFrom } from '../../mcp/switch-input.ts';
import { parseInput, type Tool } from '../../mcp/tool.ts';
import type { HookAnswer, HookEvent } from './events.ts';
import { denial, lacksAny, type PathRule, type Rules, type Verdict } from './rules.ts';

export interface Request {
  readonly event: HookEvent;
  readonly tool: Tool;
  /** Where the call acts if it names no target. */
  readonly here: Target;
  /** The tools that the caller is offered, if that is known. A subagent may have fewer than its parent. */
  readonly offered?: readonly string[] | undefined;
  /** A rule for a path that the call names. */
  readonly forPath?: PathRule | undefined;
  /** The person has said not to ask about this command in this target again. */
  readonly isRemembered?: boolean;
}

export function permissionFor(request: Request, rules: Rules): HookAnswer {
  const { event, tool, here, offered, forPath, isRemembered } = request;
  const { permission_mode: mode, tool_input: input } = event;
  const commands = commandsOf(tool.name, input);
  const isCommand = tool.effect === 'command' || commands.length > 0;
  const builtIns = builtInsFor(tool, input);
  const judge = (command?: string) =>
    rules.judge(event.tool_name, command, { builtIns, typed: typedText(tool, input) });
  // Each by itself: joined, the first could make the second look like a here-document.
  const judged = commands.length > 0 ? strictest(commands.map(judge)) : judge();
  const isForbidden = judged === 'deny' || lacksAny(offered, builtIns);
  const ruled = isForbidden ? 'deny' : (forPath?.verdict ?? judged ?? (isRemembered ? 'allow' : undefined));
  const action = () => `${isCommand ? 'Run in' : 'Change files in'} ${targetsOf(tool, input, here).join(' and ')}`;
  const answer = (permissionDecision: 'allow' | 'ask' | 'deny', permissionDecisionReason = `envhop: ${action()}`) => ({
    permissionDecision,
    permissionDecisionReason,
  });
  // To list, follow or end a job starts nothing.
  const acts = commands.length > 0 || typedText(tool, input) !== undefined || tool.effect === 'edit';

  if (ruled === 'deny') return answer('deny', `[${here.id}] ${denial(isForbidden ? undefined : forPath?.rule)}`);
  if (mode === 'plan' && tool.name === 'env_switch' && (input.image || input.template))
    return answer('deny', `[${here.id}] Nothing was created: in plan mode, only read and search.`);
  if (!acts) return ruled === 'ask' ? answer('ask', `envhop: In ${here.id}`) : { permissionDecision: 'allow' };
  if (mode === 'plan') return answer('deny', `[${here.id}] Nothing ran: in plan mode, only read and search there.`);
  if (ruled) return answer(ruled);
  if (mode === 'bypassPermissions' || (mode === 'acceptEdits' && tool.effect === 'edit')) return answer('allow');
  // Claude Code's own classifier decides.
  return mode === 'auto' ? {} : answer('ask');
}

/** The shell texts that a call of one of envhop's tools runs. */
export function commandsOf(name: string, { cmd, setup }: Record<string, unknown>): string[] {
  if (name === 'env_switch') return [setup, cmd].filter(Boolean).map(String);
  return name === 'exec_command' || (name === 'env_jobs' && cmd) ? [String(cmd)] : [];
}

/** A call that lists several targets is judged as one call for each. */
export function forEachTarget(input: Record<string, unknown>): Record<string, unknown>[] {
  const { environment_id: ids } = input;
  return Array.isArray(ids) && ids.length > 0 ? ids.map((id) => ({ ...input, environment_id: id })) : [input];
}

/** Claude Code takes one answer for a call. Its prompt names each target that needs one. */
export function combined(answers: readonly HookAnswer[]): HookAnswer {
  const decision = strictest(answers.map(({ permissionDecision }) => permissionDecision));
  const deciding = answers.filter(({ permissionDecision }) => permissionDecision === decision);
  const reasons = new Set(deciding.flatMap(({ permissionDecisionReason: reason }) => reason ?? []));
  return { permissionDecision: decision, permissionDecisionReason: [...reasons].join('; ') || undefined };
}

/** With no verdict the mode decides, which may be to ask. */
const STRICTEST_FIRST = ['deny', 'ask', undefined, 'allow'] as const;

const strictest = (verdicts: readonly (Verdict | undefined)[]): Verdict | undefined =>
  STRICTEST_FIRST.find((verdict) => verdicts.includes(verdict));

/** To wait for a command, or to interrupt it, does nothing new. */
const typedText = ({ name }: Tool, { chars }: Record<string, unknown>): string | undefined =>
  name === 'write_stdin' && chars && chars !== '\x03' ? String(chars) : undefined;

/** Claude Code's own tools whose work the call does. A rule against any of them holds for it. */
function builtInsFor(tool: Tool, input: Record<string, unknown>): readonly string[] {
  if (tool.name === 'write_stdin') return typedText(tool, input) ? ['Bash'] : [];
  if (commandsOf(tool.name, input).length > 0) return ['Bash'];
  if (tool.name === 'search') return ['Read', input.pattern ? 'Grep' : 'Glob'];
  return BUILT_INS[tool.name] ?? (tool.effect ? BUILT_INS_BY_EFFECT[tool.effect] : []);
}

/** Claude Code does not write a file that it may not read. */
const BUILT_INS_BY_EFFECT = { command: ['Bash'], read: ['Read'], edit: ['Read', 'Edit', 'Write'] };

const BUILT_INS: Record<string, readonly string[]> = {
  env_status: [],
  env_list: [],
  env_jobs: [],
  edit_file: ['Read', 'Edit'],
  write_file: ['Read', 'Write'],
  copy: ['Read', 'Write'],
};

/** Every target that the call names, so that the question cannot show another than the one it runs in. */
function targetsOf({ name }: Tool, input: Record<string, unknown>, here: Target): string[] {
  if (name === 'env_switch') {
    const given = parseInput(switchInput, input);
    return [`${leaseFrom(given) ? 'a new lease on ' : ''}${targetFrom(given, here).id}`];
  }
  const inPatch = name === 'apply_patch' && /^\s*\*\*\* Environment ID:(.*)/m.exec(String(input.patch))?.[1]?.trim();
  const named = [input.environment_id, inPatch].filter(Boolean).map((id) => resolveTarget(String(id)).id);
  if (name !== 'copy') return named.length > 0 ? [...new Set(named)] : [here.id];
  const [from, to] = [input.from, input.to].map(
    (side) => splitLocation(String(side)).target?.id ?? named[0] ?? here.id,
  );
  return [from === to ? `${to}` : plainLine(`${to}, from ${from}`, 2000)];
}
