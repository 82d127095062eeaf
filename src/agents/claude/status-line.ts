import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { socketFolder } from '../../base/folders.ts';
import { quote } from '../../base/quote.ts';
import { traceDropped } from '../../base/trace.ts';
import type { ToolService } from '../../mcp/service.ts';
import { statusLine } from '../../threads/status-line.ts';
import type { Callers } from './callers.ts';
import type { Messages } from './messages.ts';
import type { Settings } from './user-settings.ts';

const REFRESH_SECONDS = 1;
const UPDATE_MS = 250;

// Claude Code runs the line's command often, so it only reads a file.
const statusFile = (): string => join(socketFolder(), 'status');

/** Keeps that file current: at once after a switch, and soon after a link is lost. */
export function keepStatus({ agent, threads }: ToolService, callers: Callers, messages: Messages): void {
  let shown: string | undefined;
  const update = () => {
    // Where a resumed conversation is shows only once Claude Code has named it.
    const first = callers.resumed ? '' : threads.start.target.id;
    const where = callers.main ? statusLine(agent, callers.main, callers.live()) : first;
    const text = [where, messages.first].filter(Boolean).join(' · ');
    if (text === shown) return;
    try {
      writeFileSync(`${statusFile()}.new`, text);
      renameSync(`${statusFile()}.new`, statusFile());
      shown = text;
    } catch (error) {
      traceDropped('writing the status line', error);
      // A full disk must not end the conversation. The next update tries again.
    }
  };
  update();
  threads.events.listen({ switched: update });
  setInterval(update, UPDATE_MS).unref();
}

/** There is only one status line, so envhop's text follows the person's own. */
export function statusLineAfter(own: Settings['statusLine']): Settings['statusLine'] {
  const first = own ? `own=$(eval ${quote(own.command)}); printf %s "\${own:+$own  }"; ` : '';
  // On a timer too, since `envhop switch` moves a thread without Claude Code's knowing.
  return { refreshInterval: REFRESH_SECONDS, ...own, type: 'command', command: `${first}cat ${quote(statusFile())}` };
}
