import type { Target } from '../../../hops/target.ts';
import type { Answer, Consent } from '../../../policy/consent.ts';
import type { Dialogs, Option } from '../proxy/dialogs.ts';
import { type CodexThread, isSandboxed } from '../threads/thread.ts';
import { hostAnswerFor, isContainer } from './containers.ts';

export interface EntryQuestion {
  readonly text: string;
  readonly target: Target;
  isSettled(): boolean;
}

export const FOR_SESSION = {
  value: 'session',
  label: 'Allow for this session',
  detail: 'This target, until you quit',
} as const;

export const ALWAYS = { value: 'always', label: 'Always allow', detail: 'This target, until `envhop revoke`' } as const;

const IN_CONTAINER =
  "Codex's sandbox seldom starts in a container. If it cannot, every yes but plain Allow also lets commands and edits run there unconfined.";

/**
 * Asks whether a thread may enter a target. Nothing connects before the answer, so whether the sandbox can start there
 * is not known yet. For a container, a lasting yes therefore also covers the case that it cannot.
 */
export async function askToEnter(
  thread: CodexThread,
  { text, target, isSettled }: EntryQuestion,
  { dialogs, consent }: { dialogs: Dialogs; consent: Consent },
): Promise<Answer | undefined> {
  const mayGoUnconfined =
    isSandboxed(thread) && thread.conversation.sandbox !== 'readOnly' && dialogs.canApprove(thread);
  const coversBoth = mayGoUnconfined && isContainer(target);
  const wide = hostAnswerFor(target);
  const caveat = mayGoUnconfined && !coversBoth ? '. Containers may run unconfined' : '';
  const once = coversBoth ? 'Until it leaves, and ask about each command' : 'Until it leaves this target';
  const options: Option<Answer | 'host'>[] = [
    FOR_SESSION,
    ...(wide ? [{ ...wide.option, detail: wide.option.detail + caveat }] : []),
    { value: 'once', label: 'Allow', detail: once },
    ALWAYS,
  ];
  const answer = await dialogs.choose(thread, {
    text: coversBoth ? `${text}\n${IN_CONTAINER}` : text,
    options,
    isSettled,
  });
  if (answer === 'host' && wide) consent.allowHostForThisRun(wide.host, wide.containers, mayGoUnconfined);
  const scope = answer === 'host' ? 'session' : answer;
  if (coversBoth && (scope === 'session' || scope === 'always')) consent.acceptIfNoSandbox(target, scope);
  return scope;
}
