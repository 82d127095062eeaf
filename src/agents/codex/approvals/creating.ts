import { describePlan } from '../../../leases/wording.ts';
import type { Answer } from '../../../policy/consent.ts';
import type { CreationQuestion } from '../../../threads/agent.ts';
import type { Dialogs, Option } from '../proxy/dialogs.ts';
import type { CodexThread } from '../threads/thread.ts';
import { ALWAYS, FOR_SESSION } from './entering.ts';

const UNCONFINED = "It has no mounts, so commands and edits run there without Codex's sandbox.";

/** Asks whether a thread may create a lease. A template that needs a yes each time gets no lasting answers. */
export function askToCreate(
  thread: CodexThread,
  { plan, details, isSettled }: CreationQuestion,
  dialogs: Dialogs,
): Promise<Answer | undefined> {
  const question = [`Let ${thread.title} create ${describePlan(plan)}, and work in it?`, ...details].join(' ');
  const any = `Any lease on ${plan.host.id}`;
  const lasting = [
    { ...FOR_SESSION, detail: `${any}, until you quit` },
    { ...ALWAYS, detail: `${any}, until \`envhop revoke\`` },
  ];
  const options: Option<Answer>[] = [
    { value: 'once', label: 'Allow', detail: 'This lease' },
    ...(plan.mayBeUnattended ? lasting : []),
  ];
  return dialogs.choose(thread, {
    text: plan.isIsolated ? `${question}\n${UNCONFINED}` : question,
    options,
    isSettled,
  });
}
