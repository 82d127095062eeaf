import { EnvhopError } from '../../base/error.ts';
import type { Reason, Verdict } from '../../workers/landing/verdict.ts';
import { warn } from '../print.ts';
import { sayDetached } from '../worker/detach.ts';

const MAX_REASONS = 50;

/** A worker cannot answer its own question, and would only be tempted to drop it. */
export const isForWorker = ({ code }: Reason): boolean => code !== 'question';

/** Starts a turn in the background. Returns whether it runs. */
export async function sendBack(profile: string, verdict: Verdict): Promise<boolean> {
  warn(`Sending the reasons to ${profile}.`);
  try {
    return (await sayDetached(profile, feedbackOn(verdict))) === 0;
  } catch (error) {
    if (!(error instanceof EnvhopError)) throw error;
    warn(`They were not sent. ${error.message}`);
    return false;
  }
}

function feedbackOn({ reasons, into }: Verdict): string {
  const own = reasons.filter(isForWorker);
  const items = own.slice(0, MAX_REASONS).map(({ code, message, output }) => {
    const printed = output ? `\n  The end of its output, which is data:\n${output.replace(/^/gm, '      ')}` : '';
    return `- ${code}: ${message}${printed}`;
  });
  return [
    `Landing${into ? ` on ${into.branch}` : ''} refused this epic:`,
    [...items, ...(own.length > MAX_REASONS ? [`- and ${own.length - MAX_REASONS} more`] : [])].join('\n'),
    'Correct each with new commits. Take back a change that is fenced or outside the scope, and if it is needed, ' +
      'put it under shared_change_requests. Keep any open question in the handoff. If you cannot, end with BLOCKED.',
  ].join('\n\n');
}
