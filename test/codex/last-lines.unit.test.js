import { expect, test } from 'vitest';
import { LastLines } from '../../src/agents/codex/launch/last-lines.ts';

const USAGE = { inputTokens: 100, cachedInputTokens: 0, outputTokens: 10, reasoningOutputTokens: 0 };

/** How many rows of a wide terminal are erased, after the TUI has closed these threads. */
function rowsErased(closed, { running } = {}) {
  const lines = new LastLines();
  lines.notification('thread/tokenUsage/updated', { threadId: 'main', tokenUsage: { total: USAGE } });
  if (running) lines.notification('turn/started', { threadId: running, turn: { id: 'turn' } });
  const threads = closed.map((id) => ({ id, ephemeral: id === 'side' }));
  return lines.replacement('/socket', threads, 200)?.match(/\[(\d+)A/)[1];
}

test('only rows that the TUI printed for certain are erased', () => {
  expect(rowsErased(['main'])).toBe('4');
  expect(rowsErased(['main'], { running: 'main' })).toBe('5');
  expect(rowsErased(['main', 'subagent'])).toBe('3');
  expect(rowsErased(['main', 'subagent'], { running: 'main' })).toBeUndefined();
  expect(rowsErased(['main', 'side'])).toBeUndefined();
  expect(rowsErased([])).toBeUndefined();
});

test('a thread that was closed before the TUI went on is not the one on screen at its exit', () => {
  const lines = new LastLines();
  lines.request('thread/unsubscribe', { threadId: 'earlier' });
  lines.request('skills/list', {});
  lines.request('thread/unsubscribe', { threadId: 'shown' });
  expect([...lines.closed]).toEqual(['shown']);
});
