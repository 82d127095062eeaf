import { homedir } from 'node:os';
import { LOCAL } from '../../../hops/target.ts';
import type { Condition } from '../threads/conditions.ts';

/** `ID (what to know) FOLDER`. The TUI cuts a long line at its end, so outer hops give way before the inner one. */
export function statusText(condition: Condition, columns: number): string {
  const { target, cwd } = condition;
  const warning = warningOf(condition);
  const suffix = warning ? ` (${warning})` : '';
  const hops = target.split('>');
  const forms = hops.map((_, dropped) => (dropped === 0 ? target : ['…', ...hops.slice(dropped)].join('>')));
  const id = forms.find((form) => form.length + suffix.length <= columns) ?? forms.at(-1);
  return `${id}${suffix} ${target === LOCAL.id ? fromHome(cwd) : cwd}`;
}

function warningOf({ link, problem, sandbox, leaseEnded }: Condition): string | undefined {
  if (leaseEnded) return 'lease ended';
  if (link !== 'up') return link === 'lost' ? 'link lost' : 'connecting';
  if (problem) return 'blocked';
  return { holds: undefined, off: 'unconfined', accepted: 'unconfined', unaccepted: 'no sandbox' }[sandbox];
}

const fromHome = (path: string): string =>
  `${path}/`.startsWith(`${homedir()}/`) ? `~${path.slice(homedir().length)}` : path;
