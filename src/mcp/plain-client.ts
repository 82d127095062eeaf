// `envhop mcp` serves clients that envhop did not start. It cannot move their own tools, or see their screens.
import { isLocal } from '../hops/target.ts';
import type { Thread } from '../threads/thread.ts';
import { MOVES_ONLY_YOU } from './env-tools.ts';
import type { Tool, ToolCall } from './tool.ts';

/** Tools are listed before any call shows whether it names its thread, so this goes by the client's name. */
const NAME_THEIR_THREADS = ['codex-mcp-client'];
const SHARED_TARGET = 'Subagents share your target, so a switch moves them all.';
const STAYS_LOCAL = "Your client's own shell and file tools stay local. Here, use envhop's, such as exec_command.";

type Identify = (call: ToolCall) => Promise<Thread>;

/** Makes the tools say only what is true for the client of this name. */
export const forPlainClient = (tools: readonly Tool[], client: string | undefined, identify: Identify): Tool[] =>
  tools.map((tool) => withChosenNo(tool.name === 'env_switch' ? plainSwitch(tool, client, identify) : tool));

/** A no to a yes-or-no question is logged and kept, so it has to be the person's. Entry has `declinedByClient`. */
function withChosenNo(tool: Tool): Tool {
  const run: Tool['run'] = (input, { ask, ...call }) =>
    tool.run(input, {
      ...call,
      ask: ask && ((questions, options) => ask(questions, { ...options, needsChosenNo: options?.isYesOrNo })),
    });
  return { ...tool, run };
}

function plainSwitch(tool: Tool, client: string | undefined, identify: Identify): Tool {
  const hasThreads = NAME_THEIR_THREADS.includes(client ?? '');
  return {
    ...tool,
    description: hasThreads ? tool.description : tool.description?.replace(MOVES_ONLY_YOU, SHARED_TARGET),
    async run(input, call) {
      const result = await tool.run(input, call);
      return isLocal((await identify(call)).place.target) ? result : `${result}\n${STAYS_LOCAL}`;
    },
  };
}
