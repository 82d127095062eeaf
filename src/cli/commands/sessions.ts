import { plainLine } from '../../base/text.ts';
import { type Conversation, readConversations } from '../../sandbox/conversations.ts';
import { parseSandboxName } from '../../sandbox/name.ts';
import { listStores, requireStore } from '../../sandbox/store.ts';
import { ON, onHost, report } from '../sandbox/on-host.ts';
import { parseFlags, UsageError } from '../usage.ts';

export const HELP = `Usage: envhop sessions [NAME] [--on TARGET] [--json]

Lists the conversations kept from every sandbox, or from one, newest first. No container needs to exist.

  --on TARGET   The host that the sandboxes ran on; default local
  --json        Print an array of {sandbox, agent, id, archived, started, prompt, path, resume}

  envhop sessions
  envhop sessions train --on ssh:gpu`;

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseFlags('sessions', args, { ...ON, json: { type: 'boolean' } });
  if (positionals.length > 1) throw new UsageError('Write it as: envhop sessions [NAME] [--on TARGET] [--json]');
  const [name] = positionals.map(parseSandboxName);
  const findings = await onHost(values.on, async (host) => {
    const found = [];
    // One at a time, since an ssh connection carries only so many streams.
    for (const store of name ? [await requireStore(host, name)] : await listStores(host)) {
      found.push(await readConversations(host, store));
    }
    return found;
  });
  const rows = findings.flatMap((found) => found.conversations).sort((a, b) => timeOf(b) - timeOf(a));
  if (values.json) console.log(JSON.stringify(rows, null, 2));
  else console.log(rows.map(describe).join('\n') || 'No conversations are kept. See `envhop sandbox --help`.');
  for (const problem of findings.flatMap((found) => found.problems)) report(`Skipped ${plainLine(problem, 1000)}.`);
  return 0;
}

const timeOf = ({ started }: Conversation): number => (started ? Date.parse(started) : 0);

function describe({ started, sandbox, archived, prompt, resume }: Conversation): string {
  const when = started ? localMinute(new Date(started)) : 'at a time unknown';
  const title = prompt === null ? '(no prompt)' : plainLine(prompt, 80);
  return `${when}  ${sandbox}  ${archived ? '(archived) ' : ''}${title}\n  ${plainLine(resume, 10_000)}`;
}

const localMinute = (time: Date): string =>
  new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace('T', ' ');
