import { inertOutput } from '../../base/text.ts';
import { visibleLine } from '../../base/visible.ts';
import type { Machine } from '../../machine/machine.ts';
import type { Conversation } from '../../sandbox/conversations.ts';
import { type Message, readMessages } from '../../sandbox/messages.ts';
import { printJson } from '../print.ts';
import { localMinute } from './time.ts';

const AGENT_NAMES = { codex: 'Codex', claude: 'Claude Code' };

/** Of a call or its output, the first and the last this many lines are shown. */
const EDGE_LINES = 3;
const LINE_COLUMNS = 200;

export async function printConversationJson(machine: Machine, conversation: Conversation): Promise<void> {
  const messages: Message[] = [];
  for await (const message of readMessages(machine, conversation)) messages.push(message);
  printJson({ ...conversation, messages });
}

/** Text is indented and only envhop's own lines are not, so that no message can pass for another's. */
export async function printMessages(machine: Machine, conversation: Conversation, isWhole: boolean): Promise<void> {
  let speaker: string | undefined;
  for await (const { role, time, text } of readMessages(machine, conversation)) {
    const name = role === 'user' ? 'You' : AGENT_NAMES[conversation.agent];
    if (name !== speaker || role === 'user') console.log(`\n${name}, ${localMinute(time)}`);
    speaker = name;
    const lines = inertOutput(text).trimEnd().split('\n');
    const shown = isWhole || role === 'user' || role === 'agent' ? lines : shortened(lines);
    const indent = role === 'output' ? '  │ ' : '  ';
    console.log(shown.map((line) => `${indent}${line}`.trimEnd()).join('\n'));
  }
}

function shortened(lines: readonly string[]): string[] {
  const hidden = lines.length - 2 * EDGE_LINES;
  const kept =
    hidden > 1 ? [...lines.slice(0, EDGE_LINES), `… ${hidden} more lines`, ...lines.slice(-EDGE_LINES)] : lines;
  return kept.map((line) => visibleLine(line.replaceAll('\t', '  '), LINE_COLUMNS));
}
