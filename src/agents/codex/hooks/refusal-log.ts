import { type AuditEvent, record } from '../../../policy/audit.ts';
import { withoutFileContents } from '../../../policy/redact.ts';
import type { CodexThread } from '../threads/thread.ts';
import type { ToolUse } from './guard.ts';

/** A call that the guard refuses never becomes one of Codex's items, from which the rest of the log is written. */
export function recordRefusal(thread: CodexThread, use: ToolUse, reason: string): void {
  const call = describe(use);
  if (call) record({ thread: thread.id, target: thread.place.target.id, ...call, decision: 'refused', result: reason });
}

function describe({ tool, input }: ToolUse): Pick<AuditEvent, 'action' | 'detail'> | undefined {
  if (tool === 'Bash') return { action: 'command', detail: withoutFileContents(String(input.command)) };
  if (tool === 'view_image') return { action: 'read', detail: String(input.path) };
  if (tool !== 'apply_patch') return undefined;
  const headers = String(input.command).matchAll(/^\*\*\* (?:\w+ File|Move to): (.*)/gm);
  return { action: 'edit', detail: [...headers].map(([, path]) => path).join(' ') };
}
