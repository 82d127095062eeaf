import { EnvhopError } from '../base/error.ts';
import { quote } from '../base/quote.ts';
import { plainLine } from '../base/text.ts';
import { isLocal } from '../hops/target.ts';
import { resumeCommand, unarchiveCommand } from './agent-commands.ts';
import { type Agent, agentOf, isClaudeAttachment } from './files.ts';
import type { Host } from './host.ts';
import { listWithStarts } from './listing-cache.ts';
import type { SandboxName } from './name.ts';
import type { Store } from './store.ts';

export interface Conversation {
  readonly sandbox: SandboxName;
  readonly agent: Agent;
  readonly id: string;
  readonly archived: boolean;
  /** The agent started it, and no person. */
  readonly subagent: boolean;
  readonly started: string | null;
  /** When its transcript was last written to. */
  readonly updated: string | null;
  /** Its first 200 characters. */
  readonly prompt: string | null;
  /** On the engine's host. */
  readonly path: string;
  /** A shell command. */
  readonly resume: string;
}

export interface Findings {
  readonly conversations: Conversation[];
  /** Each names a file that was skipped, and why. */
  readonly problems: string[];
}

const MAX_NAMED = 5;

export async function readConversations(host: Host, store: Store): Promise<Findings> {
  const { files, specialFiles, errors, stamps, starts } = await listWithStarts(host.machine, store.path);
  const run = runCommand(host, store);
  const conversations: Conversation[] = [];
  const problems = [
    ...errors.map((error) => `part of ${store.path}: ${error}`),
    ...specialFiles.map((path) => `${store.path}/${path}: it is a symlink or a special file, which is never opened`),
  ];
  for (const file of files) {
    const [agent, start, stamp, path] = [agentOf(file), starts.get(file), stamps.get(file), `${store.path}/${file}`];
    if (agent && start) {
      const { id, started = null, prompt = null, subagent = false } = start;
      const archived = file.startsWith('archived_');
      const updated = stamp ? new Date(stamp.modified * 1000).toISOString() : null;
      const steps = [...(archived ? [unarchiveCommand(id)] : []), resumeCommand(agent, id)];
      const resume = steps.map((step) => `${run} ${step.join(' ')}`).join(' && ');
      conversations.push({
        sandbox: store.name,
        agent,
        id,
        archived,
        subagent,
        started,
        updated,
        prompt,
        path,
        resume,
      });
    } else if (!isClaudeAttachment(file)) {
      problems.push(`${path}: it is torn, or is no transcript`);
    }
  }
  return { conversations, problems };
}

/** The one that the person last talked in. */
export const latestConversation = (all: readonly Conversation[]): Conversation | undefined =>
  lastUpdated(all.filter(({ archived, subagent, prompt }) => !archived && !subagent && prompt !== null));

/** Takes an id, or a start that only one id has. Of its copies in several sandboxes, returns the last written. */
export function findConversation(all: readonly Conversation[], typed: string): Conversation {
  const starting = all.filter(({ id }) => typed !== '' && id.toLowerCase().startsWith(typed.toLowerCase()));
  const whole = starting.filter(({ id }) => id.length === typed.length);
  const found = whole.length > 0 ? whole : starting;
  const ids = [...new Set(found.map(({ id }) => id))];
  const [conversation, shown] = [lastUpdated(found), plainLine(typed, 100)];
  if (!conversation) {
    throw new EnvhopError('not-found', `No conversation has the id "${shown}". \`envhop sessions\` lists them.`);
  }
  if (ids.length === 1) return conversation;
  const named = `${ids.slice(0, MAX_NAMED).join(', ')}${ids.length > MAX_NAMED ? ', …' : ''}`;
  throw new EnvhopError('invalid-input', `${ids.length} ids start with "${shown}": ${named}. Give more of it.`);
}

function lastUpdated(all: readonly Conversation[]): Conversation | undefined {
  // A file's time has whole seconds.
  const order = ({ updated, started }: Conversation) => `${updated ?? ''} ${started ?? ''}`;
  return all.reduce((last, next) => (last && order(last) >= order(next) ? last : next), all[0]);
}

/** It works whether or not the container still exists. */
function runCommand({ machine: { target } }: Host, { name, recipe }: Store): string {
  const { image, workspace, variables, dockerArgs = [], dropped = [] } = recipe;
  const creation = ['--image', image ?? 'IMAGE', ...(workspace ? ['--workspace', workspace] : [])];
  const flags = [
    ...(isLocal(target) ? [] : ['--on', target.id]),
    // With --image, Docker's flags would be forgotten.
    ...(dockerArgs.length + dropped.length > 0 ? [] : creation),
    ...variables.flatMap((variable) => ['--env', variable]),
  ];
  return quote('envhop', 'sandbox', 'run', name, ...flags, '--');
}
