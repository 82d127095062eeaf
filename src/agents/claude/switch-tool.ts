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

const COMMAND_LEFT =
  "The command has not run: the person's rules for paths can judge it only now that you are there. Send it by itself.";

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
    // Those rules are judged before a call, by the folder that it runs in. That folder is known only after the switch.
    const isCommandLeft = Boolean(cmd) && rulesFor(thread, undefined).hasPathRules;
    const result = await tool.run(isCommandLeft ? move : input, { ...call, ask });
    if (accepted) await trusted.add(thread.place, { always: accepted === 'always' });
    const guidance = toolsIn(thread.place, follows);
    if (isCommandLeft) return `${result} ${guidance}\n${COMMAND_LEFT}`;
    return `${result}${cmd ? '\n' : ' '}${guidance}`;
  };
  return { ...tool, run };
}
