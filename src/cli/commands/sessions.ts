import { visibleLine } from '../../base/visible.ts';
import { type Conversation, readConversations } from '../../sandbox/conversations.ts';
import { parseSandboxName } from '../../sandbox/name.ts';
import { listStores, requireStore } from '../../sandbox/store.ts';
import type { Command } from '../command.ts';
import { printJson, warn } from '../print.ts';
import { onHost } from '../sandbox/on-host.ts';

export function declare(command: Command): void {
  command
    .description(
      'Lists the conversations kept from every sandbox, or from one, newest first. No container needs to exist.',
    )
    .argument('[name]')
    .option('--on <target>', 'The host that the sandboxes ran on', 'local')
    .option('--json', 'Print an array of {sandbox, agent, id, archived, started, prompt, path, resume}')
    .examples('envhop sessions', 'envhop sessions train --on ssh:gpu')
    .runs(list);
}

async function list(text: string | undefined, { on, json }: { on: string; json?: true }): Promise<number> {
  const name = text === undefined ? undefined : parseSandboxName(text);
  const findings = await onHost(on, async (host) => {
    const found = [];
    // One at a time, since an ssh connection carries only so many streams.
    for (const store of name ? [await requireStore(host, name)] : await listStores(host, undefined, warn)) {
      found.push(await readConversations(host, store));
    }
    return found;
  });
  const rows = findings.flatMap((found) => found.conversations).sort((a, b) => timeOf(b) - timeOf(a));
  if (json) printJson(rows);
  else console.log(rows.map(describe).join('\n') || 'No conversations are kept. See `envhop sandbox --help`.');
  for (const problem of findings.flatMap((found) => found.problems)) warn(`Skipped ${visibleLine(problem, 1000)}.`);
  return 0;
}

const timeOf = ({ started }: Conversation): number => (started ? Date.parse(started) : 0);

function describe({ started, sandbox, archived, prompt, resume }: Conversation): string {
  const when = started ? localMinute(new Date(started)) : 'at a time unknown';
  const title = prompt === null ? '(no prompt)' : visibleLine(prompt.replace(/\s+/g, ' ').trim(), 80);
  return `${when}  ${sandbox}  ${archived ? '(archived) ' : ''}${title}\n  ${visibleLine(resume, 10_000)}`;
}

const localMinute = (time: Date): string =>
  new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace('T', ' ');
