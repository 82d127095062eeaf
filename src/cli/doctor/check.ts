import { visibleLine } from '../../base/visible.ts';
import { colors } from '../colors.ts';

/** One finding. Only a `fail` makes the exit code 1. */
export interface Check {
  readonly subject: string;
  readonly state: 'ok' | 'note' | 'fail';
  readonly detail: string;
  readonly advice?: string;
  readonly connectMs?: number;
  readonly roundTripMs?: number;
}

const MARKS = { ok: colors.green('✓'), note: colors.yellow('!'), fail: colors.red('✗') };

export function describe({ subject, state, detail, advice, connectMs, roundTripMs }: Check): string {
  const times = connectMs === undefined ? '' : colors.dim(`  connect ${connectMs} ms, round trip ${roundTripMs} ms`);
  return `${MARKS[state]} ${colors.bold(subject)}  ${visibleLine(detail)}${times}${advice ? `\n    ${visibleLine(advice)}` : ''}`;
}
