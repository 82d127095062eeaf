// Runs the commands that reach Claude Code's shell prefix: the model's, the person's `!command`, and a skill's.

import { StringDecoder } from 'node:string_decoder';
import { forEachChild, parse, type SyntaxNode } from 'unbash';
import { EnvhopError, hasCode, messageOf } from '../../../base/error.ts';
import { inertOutput, plainLine } from '../../../base/text.ts';
import { dropError } from '../../../base/trace.ts';
import { isLocal } from '../../../hops/target.ts';
import { LastFolder } from '../../../machine/last-folder.ts';
import { OutputCursor } from '../../../machine/output-cursor.ts';
import type { PrefixedCommand } from '../../../machine/shell-prefix.ts';
import { withoutFileContents } from '../../../policy/redact.ts';
import { AnswersPending } from '../../../threads/agent.ts';
import type { Thread } from '../../../threads/thread.ts';
import type { Session } from '../../../tools/exec/session.ts';
import type { Context } from '../../../tools/tool.ts';
import { changeFolder } from '../sites.ts';
import type { Call } from './calls.ts';
import type { Launcher } from './parts.ts';
import { prepareCommands, visit } from './visit.ts';

/** As ssh says that the fault is not the command's. */
const NOT_RUN = 255;
const READ_BYTES = 1 << 20;
/** Output is live only after this long. */
const QUIET_MS = 1000;
const NOT_YET = 'Nothing ran: envhop had to ask first. After a yes, run it again.';

/** Claude Code shows no question while a `!command` runs. The mod asks once that has ended. */
const askAfterwards = () => Promise.reject(new AnswersPending());

export async function runPrefixed(shell: PrefixedCommand, parts: Launcher): Promise<void> {
  try {
    const { main } = parts.callers;
    const command = commandIn(shell.text);
    if (!main) throw new EnvhopError('refused', 'Nothing ran: the conversation has not started yet.');
    const call = parts.calls.claim(command, main);
    const { target } = call?.place ?? main.place;
    if (isLocal(target)) return shell.runHere();
    // The prefix then starts its reader while the command runs, and not after it.
    void shell.print('');
    if (!call) {
      await shell.print(`[${target.id}]\n`);
      await prepareCommands(parts.service, main, parts.isInteractive ? askAfterwards : undefined);
    }
    const thread = call?.thread ?? main;
    const errand = { thread, target, detail: withoutFileContents(command), signal: shell.signal, notes: call?.notes };
    const run = (context: Context) => runThere({ command, thread, call, shell }, context, parts);
    shell.exit(await visit(parts.service, { ...errand, effect: 'command' }, run));
  } catch (error) {
    await shell.print(`${error instanceof AnswersPending ? NOT_YET : messageOf(error)}\n`);
    shell.exit(NOT_RUN);
  }
}

/** Claude Code sets up its local shell first, and then gives the command to a last `eval`. */
export function commandIn(text: string): string {
  let command: string | undefined;
  const look = (node: SyntaxNode) => {
    if (node.type !== 'Command') return forEachChild(node, look);
    if (node.name?.text === 'eval' && node.args.length === 1 && node.args[0]?.type === 'Word')
      command = node.args[0].value;
  };
  look(parse(text));
  if (command !== undefined) return command;
  throw new EnvhopError('unsupported', 'Nothing ran: envhop cannot read how this Claude Code starts a command.');
}

interface Run {
  readonly command: string;
  readonly thread: Thread;
  readonly call: Call | undefined;
  readonly shell: PrefixedCommand;
}

async function runThere({ command, thread, call, shell }: Run, context: Context, parts: Launcher): Promise<number> {
  const { service, calls, keepsFolder } = parts;
  const { sessions } = service;
  const { place } = thread;
  const last = new LastFolder();
  // With no owner, envhop does not offer to keep it at the exit: Claude Code ends its own background tasks.
  const { owner: _, ...environment } = await service.environments.of(thread, context.machine, { signal: shell.signal });
  const session = await sessions
    .start({ cmd: last.wrap(command, context.cwd), label: withoutFileContents(command), ...environment }, context)
    .catch(async (error: unknown) => {
      throw hasCode(error, 'not-found') ? await leaveLostFolder(thread, context, error) : error;
    });
  try {
    const exit = await relayOutput(session, last, shell);
    const hint = await session.hint(exit, '');
    for (const line of [session.job.remark, hint]) if (line) await shell.print(`${line}\n`);
    // As on this machine, a `cd` lasts only in the foreground of the main conversation.
    const isInFront = !call || (calls.find(call.id) && call.tool === 'Bash' && !call.input.run_in_background);
    if (last.folder && isInFront && !thread.parent && !keepsFolder && thread.place === place)
      await changeFolder(thread, last.folder);
    return exit;
  } finally {
    if (session.job.state.exit === undefined) sessions.cancel(session).catch(dropError('ending a command'));
    else sessions.retire(session);
  }
}

/** A `cd` could not lead out of a folder that has been removed, since no command starts there. */
async function leaveLostFolder(thread: Thread, { machine, cwd }: Context, error: unknown): Promise<unknown> {
  const { kind, folder } = await machine.inspect(cwd);
  if (kind !== 'missing' || thread.place.cwd !== cwd) return error;
  await changeFolder(thread, folder);
  return new EnvhopError('not-found', `Nothing ran: ${plainLine(cwd)} is gone. You are now in ${plainLine(folder)}.`);
}

/** Waits through outages for as long as Claude Code does, whose time-outs and Esc end the shell. */
async function relayOutput({ job }: Session, last: LastFolder, shell: PrefixedCommand): Promise<number> {
  const decoder = new StringDecoder();
  const { signal } = shell;
  const cursor = new OutputCursor((from) => job.read(from, READ_BYTES));
  const print = (bytes: Buffer, missed: number) =>
    shell.print((missed > 0 ? `\n[${missed} bytes left out]\n` : '') + inertOutput(last.take(decoder.write(bytes))));
  // A quick command's output comes with its exit, and asking for it meanwhile would only delay that.
  await job.wait(QUIET_MS, signal).catch(dropError('waiting for a quick command'));
  const exit = await job.follow({ read: () => cursor.readNew(print, signal), live: true, signal });
  const rest = last.rest + decoder.end();
  if (rest) await shell.print(inertOutput(rest));
  return exit ?? NOT_RUN;
}
