// envhop itself writes what `copy` copies, outside Codex's sandbox. So it keeps to that sandbox's folders by itself.
import { posix } from 'node:path';
import { EnvhopError } from '../../../base/error.ts';
import { visibleLine } from '../../../base/visible.ts';
import { isLocal } from '../../../hops/target.ts';
import { nameInFolder, shownLocation } from '../../../machine/copy.ts';
import type { CopyPlan } from '../../../mcp/copy-tool.ts';
import { record } from '../../../policy/audit.ts';
import { type Consent, DECISIONS } from '../../../policy/consent.ts';
import { declined } from '../../../policy/refusals.ts';
import { readSandbox } from '../bridge/sandbox.ts';
import type { Dialogs } from '../proxy/dialogs.ts';
import { type CodexThread, isSandboxed } from '../threads/thread.ts';

/** The sandbox keeps these read-only, at the top of each folder that it lets Codex write. */
const PROTECTED = /^\.(git|codex|agents)(\/|$)/i;

/** Resolves if the thread's mode, or the person, allows this copy. */
export async function permitCopy(thread: CodexThread, plan: CopyPlan, consent: Consent, dialogs: Dialogs) {
  const { sandbox, isPlanning } = thread.conversation;
  if (sandbox === 'readOnly' || isPlanning)
    throw new EnvhopError('refused', 'Nothing was copied: this conversation is in a read-only or plan mode.');
  const objection = await objectionTo(thread, plan, consent);
  if (!objection) return;

  const { cause, warning = '', advice = '' } = objection;
  if (!dialogs.canApprove(thread))
    throw new EnvhopError('refused', `Nothing was copied: ${cause}, and nobody can be asked. ${advice}`.trim());
  const what = `${plan.sources.map(shownLocation).join(', ')} to ${shownLocation(plan.destination)}`;
  const answer = (await dialogs.confirm(thread, `Let ${thread.title} copy ${what}? ${warning}`.trim())) ?? 'no';
  const { target } = plan.destination.machine;
  record({ thread: thread.id, target: target.id, action: 'copy', detail: what, decision: DECISIONS[answer] });
  if (answer === 'no') throw declined('this copy');
}

/** Why a copy needs the person's yes. `warning` is for the person, and the rest for the model. */
interface Objection {
  readonly cause: string;
  readonly warning?: string;
  readonly advice?: string;
}

async function objectionTo(thread: CodexThread, plan: CopyPlan, consent: Consent): Promise<Objection | undefined> {
  const { machine, cwd } = plan.destination;
  // Under another name, a file that the sandbox hides could be read.
  if (readSandbox(thread.sandboxState && { permissions: thread.sandboxState.permissionProfile })?.hidesFiles)
    return {
      cause: "Codex's sandbox hides some files, which a copy could include",
      warning: 'The sandbox hides some files from it, and a copy does not leave those out.',
    };
  if (thread.conversation.approvalPolicy === 'untrusted') return { cause: 'it needs approval' };
  const isFree = isLocal(machine.target) ? plan.usesProject : consent.acceptsUnconfined(machine.target);
  if (!isSandboxed(thread) || isFree || (await staysInSandbox(thread, plan))) return undefined;
  return {
    cause: "Codex's sandbox does not allow writing there",
    warning: 'That writes outside the sandbox.',
    advice: `Copy to a name below ${visibleLine(cwd)}.`,
  };
}

async function staysInSandbox(thread: CodexThread, { sources, destination, usesProject }: CopyPlan): Promise<boolean> {
  const { machine, cwd, home, path } = destination;
  const { target } = machine;
  const { runtimeWorkspaceRoots } = thread.environmentAt({ identity: '', ...thread.placeIn(target), target, cwd });
  const absolute = /^~(\/|$)/.test(path) ? home + path.slice(1) : path.startsWith('/') ? path : `${cwd}/${path}`;
  const place = await machine.inspect(absolute);
  const realPathOf = async (root: string) => (await machine.inspect(root)).realPath;
  const roots = await Promise.all((runtimeWorkspaceRoots ?? []).map(realPathOf));
  return sources.every((source) => {
    const written = place.kind === 'folder' ? posix.join(place.realPath, nameInFolder(source.path)) : place.realPath;
    const inner = roots.map((root) => posix.relative(root, written)).filter((one) => !/^\.\.(\/|$)/.test(one));
    // What goes straight into such a folder may hold a protected name. The project's files are the person's own.
    const isOwn = usesProject && isLocal(source.machine.target);
    return inner.length > 0 && inner.every((one) => (one === '' ? isOwn : !PROTECTED.test(one)));
  });
}
