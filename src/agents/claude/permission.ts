// Whether one of envhop's tools runs, is asked about or is refused, as Claude Code would decide for its own.
import { plainLine } from '../../base/text.ts';
import { splitLocation } from '../../hops/location.ts';
import { resolveTarget } from '../../hops/names.ts';
import type { Target } from '../../hops/target.ts';
import { leaseFrom, switchInput, targetFrom } from '../../mcp/switch-input.ts';
import { parseInput, type Tool } from '../../mcp/tool.ts';
import type { HookAnswer, HookEvent } from './events.ts';
import { denial, lacksAny, type PathRule, type Rules } from './rules.ts';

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
  const command = commandOf(tool.name, input);
  const isCommand = tool.effect === 'command' || command !== undefined;
  const builtIns = builtInsFor(tool, input);
  const judged = rules.judge(event.tool_name, command, { builtIns, typed: typedText(tool, input) });
  const isForbidden = judged === 'deny' || lacksAny(offered, builtIns);
  const ruled = isForbidden ? 'deny' : (forPath?.verdict ?? judged ?? (isRemembered ? 'allow' : undefined));
  const action = () => `${isCommand ? 'Run in' : 'Change files in'} ${targetsOf(tool, input, here).join(' and ')}`;
  const answer = (permissionDecision: 'allow' | 'ask' | 'deny', permissionDecisionReason = `envhop: ${action()}`) => ({
    permissionDecision,
    permissionDecisionReason,
  });
  // To list, follow or end a job starts nothing.
  const acts = command !== undefined || typedText(tool, input) !== undefined || tool.effect === 'edit';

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

/** The shell text that a call of one of envhop's tools runs. */
export function commandOf(name: string, { cmd, setup }: Record<string, unknown>): string | undefined {
  if (name === 'env_switch') return setup ? String(setup) : undefined;
  return name === 'exec_command' || (name === 'env_jobs' && cmd) ? String(cmd) : undefined;
}

/** To wait for a command, or to interrupt it, does nothing new. */
const typedText = ({ name }: Tool, { chars }: Record<string, unknown>): string | undefined =>
  name === 'write_stdin' && chars && chars !== '\x03' ? String(chars) : undefined;

/** Claude Code's own tools whose work the call does. A rule against any of them holds for it. */
function builtInsFor(tool: Tool, input: Record<string, unknown>): readonly string[] {
  if (tool.name === 'write_stdin') return typedText(tool, input) ? ['Bash'] : [];
  if (commandOf(tool.name, input) !== undefined) return ['Bash'];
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
