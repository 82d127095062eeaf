import { quote } from '../../base/quote.ts';
import { visibleLine } from '../../base/visible.ts';
import { isLocal, LOCAL, type Target } from '../../hops/target.ts';
import { type Conversation, type Findings, findConversation, readConversations } from '../../sandbox/conversations.ts';
import type { Host } from '../../sandbox/host.ts';
import { lastHostOf } from '../../sandbox/last-run.ts';
import { parseSandboxName, type SandboxName } from '../../sandbox/name.ts';
import { listStores, requireStore } from '../../sandbox/store.ts';
import type { Command } from '../command.ts';
import { printJson, warn } from '../print.ts';
import { onHost } from '../sandbox/on-host.ts';
import { localMinute } from '../sandbox/time.ts';
import { UsageError } from '../usage.ts';

interface Options {
  readonly on?: string;
  readonly json?: true;
}

export function declare(command: Command): void {
  command
    .description(
      'Lists the conversations kept from every sandbox, or from one, newest first. No container needs to exist.',
    )
    .usage('[options] [name]')
    .argument('[name]')
    .option('--on <target>', 'The host that the sandboxes ran on', 'local')
    .option(
      '--json',
      'Print an array of {sandbox, agent, id, archived, subagent, started, updated, prompt, path, resume}',
    )
    .examples('envhop sessions', 'envhop sessions train --on ssh:gpu', 'envhop sessions show 01a2c5a4')
    .runs(list);
  command
    .subcommand('show', 'Print what was said and run in a conversation')
    .argument('[id]', 'Its id, or enough of its start')
    .option('--on <target>', 'The host that the sandbox ran on')
    .option('--sandbox <name>', 'Look only in this sandbox')
    .option('--full', 'Do not shorten calls and their output')
    .option('--json', 'Print its row of the listing, with messages: an array of {role, time, text}')
    .runs((id: string | undefined, options: ShowOptions) => show(id, { ...command.opts(), ...options }));
}

async function list(text: string | undefined, { on = LOCAL.id, json }: Options): Promise<number> {
  const name = text === undefined ? undefined : parseSandboxName(text);
  return onHost(on, async (host) => {
    const { conversations, problems } = await readAll(host, name);
    // ISO 8601 sorts as text.
    const rows = conversations.sort(({ started: a }, { started: b }) => (a === b ? 0 : (a ?? '') < (b ?? '') ? 1 : -1));
    if (json) printJson(rows);
    else
      console.log(describeAll(host.machine.target, rows) || 'No conversations are kept. See `envhop sandbox --help`.');
    for (const problem of problems) warn(`Skipped ${visibleLine(problem, 1000)}.`);
    return 0;
  });
}

interface ShowOptions extends Options {
  readonly sandbox?: string;
  readonly full?: true;
}

async function show(id: string | undefined, options: ShowOptions): Promise<number> {
  const { on = LOCAL.id, sandbox, full = false, json } = options;
  if (id === undefined) {
    // A sandbox may be named "show".
    const stores = await onHost(on, (host) => listStores(host, parseSandboxName('show')));
    if (stores.length > 0) return list('show', options);
    throw new UsageError('Write it as: envhop sessions show ID. `envhop sessions` lists the ids.');
  }
  const name = sandbox === undefined ? undefined : parseSandboxName(sandbox);
  const { printConversationJson, printMessages } = await import('../sandbox/show.ts');
  return onHost(on, async (host) => {
    const conversation = findConversation((await readAll(host, name)).conversations, id);
    if (json) await printConversationJson(host.machine, conversation);
    else {
      console.log(describeAll(host.machine.target, [conversation]));
      await printMessages(host.machine, conversation, full);
    }
    return 0;
  });
}

async function readAll(host: Host, name: SandboxName | undefined): Promise<Findings> {
  const found: Findings[] = [];
  // One at a time, since an ssh connection carries only so many streams.
  for (const store of name ? [await requireStore(host, name)] : await listStores(host, undefined, warn)) {
    found.push(await readConversations(host, store));
  }
  return {
    conversations: found.flatMap((each) => each.conversations),
    problems: found.flatMap((each) => each.problems),
  };
}

function describeAll(host: Target, rows: readonly Conversation[]): string {
  const names = new Set(rows.map((row) => row.sandbox));
  const resumes = new Map([...names].map((name) => [name, resumeWords(host, name)]));
  return rows.map((row) => `${titleOf(row)}\n  ${resumes.get(row.sandbox)} ${row.id}`).join('\n');
}

/** A name alone means the host on which it last ran. */
function resumeWords(host: Target, name: SandboxName): string {
  const isImplied = isLocal(host) && (lastHostOf(name) ?? LOCAL.id) === LOCAL.id;
  return quote('envhop', 'sandbox', 'resume', name, ...(isImplied ? [] : ['--on', host.id]));
}

function titleOf({ started, sandbox, archived, subagent, prompt }: Conversation): string {
  const title = prompt === null ? '(no prompt)' : visibleLine(prompt.replace(/\s+/g, ' ').trim(), 80);
  return `${localMinute(started)}  ${sandbox}  ${archived ? '(archived) ' : ''}${subagent ? '(subagent) ' : ''}${title}`;
}
