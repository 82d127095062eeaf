import type { Target } from '../../hops/target.ts';
import { type Tool, withoutNulls } from '../../mcp/tool.ts';
import type { Answer } from '../../policy/consent.ts';
import type { Ask } from '../../threads/agent.ts';
import type { Thread } from '../../threads/thread.ts';
import type { Callers } from './callers.ts';
import { toolsIn } from './guidance.ts';
import type { Rules } from './rules.ts';
import type { TrustedTargets } from './trusted-targets.ts';

interface Parts {
  readonly callers: Callers;
  readonly trusted: TrustedTargets;
  readonly follows: boolean;
  rulesFor(thread: Thread, target: Target | undefined): Rules;
}

/** Says why a switch cannot run its `cmd`, where a call of its own would be judged by more. */
function reasonToLeaveCommand({ hasPathRules, hasBashHook }: Rules, follows: boolean): string | undefined {
  // Those rules are judged before a call, by the folder that it runs in. That folder is known only after the switch.
  if (hasPathRules) return "the person's rules for paths can judge it only now that you are there";
  return follows && hasBashHook ? "the person's hooks have to see it as a call of Bash" : undefined;
}

/** The entry question of a switch also offers the saved allow rules, and its result says which tools to use there. */
export function withGuidance(tool: Tool, { callers, trusted, follows, rulesFor }: Parts): Tool {
  if (tool.name !== 'env_switch') return tool;
  const run: Tool['run'] = async (input, call) => {
    const thread = await callers.identify(call);
    let accepted: Answer | undefined;
    const offer = {
      title: 'Use your saved allow rules there too',
      accept(answer: Answer) {
        accepted = answer;
      },
    };
    const { ask: plain } = call;
    const hasRules = follows && rulesFor(thread, undefined).holdsBack('');
    const ask: Ask | undefined =
      plain && hasRules ? (questions, options) => plain(questions, { ...options, offer }) : plain;
    const { cmd, ...move } = withoutNulls(input);
    const whyLeft = cmd ? reasonToLeaveCommand(rulesFor(thread, undefined), follows) : undefined;
    const result = await tool.run(whyLeft ? move : input, { ...call, ask });
    if (accepted) await trusted.add(thread.place, { always: accepted === 'always' });
    const guidance = toolsIn(thread.place, follows);
    if (whyLeft) return `${result} ${guidance}\nThe command has not run: ${whyLeft}. Send it by itself.`;
    return `${result}${cmd ? '\n' : ' '}${guidance}`;
  };
  return { ...tool, run };
}
