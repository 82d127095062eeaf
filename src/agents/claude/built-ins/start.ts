import { join } from 'node:path';
import { socketFolder } from '../../../base/folders.ts';
import { dropError } from '../../../base/trace.ts';
import { serveShellPrefix } from '../../../machine/shell-prefix.ts';
import type { Saved } from '../saved-settings.ts';
import type { Settings } from '../user-settings.ts';
import { runPrefixed } from './commands.ts';
import { Conversation } from './conversation.ts';
import { Files } from './files.ts';
import { type Handlers, serveMod } from './install.ts';
import { Instructions } from './instructions.ts';
import type { Launcher } from './parts.ts';
import { Stages } from './stages.ts';

const PREFIX_VARIABLE = 'CLAUDE_CODE_SHELL_PREFIX';

/** Says why Claude Code's own tools cannot follow a thread in this run, if they cannot. */
export function obstacleToFollowing(runsMods: boolean, given: Settings, { own, managed }: Saved): string | undefined {
  if (!runsMods) return 'This Claude Code does not run mods';
  if (managed.some(({ env }) => env?.[PREFIX_VARIABLE] !== undefined))
    return `A managed policy sets ${PREFIX_VARIABLE}`;
  const sandbox = [...managed, given, ...own].find((one) => one.sandbox?.enabled !== undefined)?.sandbox;
  return sandbox?.enabled ? "Claude Code's sandbox is on, and cannot confine a command in a target" : undefined;
}

/** Returns what Claude Code has to be started with, and what the hooks need. */
export async function startFollowing(launcher: Launcher, settings: readonly Pick<Settings, 'env'>[]) {
  const environments = [...settings.map(({ env }) => env), process.env];
  const ownPrefix = String(environments.find((env) => env?.[PREFIX_VARIABLE])?.[PREFIX_VARIABLE] ?? '');
  const prefix = await serveShellPrefix(join(socketFolder(), 'shells'), ownPrefix, (shell) =>
    runPrefixed(shell, launcher).catch(dropError('answering a command')),
  );
  const { service, rulesFor, isInteractive } = launcher;
  const parts = { ...launcher, prefix, files: new Files(service, rulesFor), instructions: new Instructions(service) };
  const stages = new Stages(parts);
  const flag = await serveMod(handlersOf(stages, new Conversation(parts)), isInteractive, launcher.toolNames);
  return { stages, instructions: parts.instructions, flag, env: { [PREFIX_VARIABLE]: prefix } };
}

const handlersOf = (stages: Stages, conversation: Conversation): Handlers => ({
  call: (request, questions) => stages.call(request, questions),
  check: (request, questions) => stages.check(request, questions),
  run: (request, questions) => stages.run(request, questions),
  ran: (request) => stages.ran(request),
  end: (request) => stages.end(request),
  prompt: () => conversation.prompt(),
  typed: (_, questions) => conversation.typed(questions),
  mention: (request, questions) => conversation.mention(request, questions),
  listing: (request, questions) => conversation.listing(request, questions),
  complete: (request) => conversation.complete(request),
  rewind: () => conversation.rewind(),
  label: (request) => conversation.label(request),
});
