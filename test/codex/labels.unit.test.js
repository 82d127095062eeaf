import fc from 'fast-check';
import { parse } from 'unbash';
import { expect, onTestFinished, test, vi } from 'vitest';
import { labelItem, pathsIn } from '../../src/agents/codex/labels/items.ts';
import { StatusLine } from '../../src/agents/codex/labels/status-line.ts';
import { statusText } from '../../src/agents/codex/labels/status-text.ts';
import { PLAIN, TUI } from '../../src/agents/codex/labels/styles.ts';
import { quote } from '../../src/base/quote.ts';
import { inertOutput, inertText } from '../../src/base/text.ts';

test('any text becomes inert, and any script keeps its words behind its label', () => {
  const text = fc.string({ unit: fc.constantFrom(...'\x1b\x9b\u202e\r\n\t\x07[]0;mA \'"\\$é') });
  const property = fc.property(text, (script) => {
    expect(inertText(script) + inertOutput(script)).not.toMatch(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/u);
    const { args } = parse(TUI.command('ssh:[::1]>docker:a', quote('/bin/sh', '-lc', script))).commands[0].command;
    expect(args.map((word) => word.value)).toEqual(['-lc', `[ssh:[::1]>docker:a] ${inertText(script)}`]);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('a long id loses its outer hops first', () => {
  const condition = { target: 'ssh:gateway>ssh:node>docker:app', cwd: '/srv', link: 'up', sandbox: 'holds' };
  expect([40, 25, 5].map((columns) => statusText(condition, columns))).toEqual([
    'ssh:gateway>ssh:node>docker:app /srv',
    '…>ssh:node>docker:app /srv',
    '…>docker:app /srv',
  ]);
});

test('an edit in a form that is not known keeps its label and its paths', () => {
  const item = { type: 'fileChange', id: '1', changes: [{ path: '/a', kind: 'add' }, 'odd'] };
  expect(labelItem(item, 'ssh:h', PLAIN).changes).toEqual([{ path: '[ssh:h] /a', kind: 'add' }, 'odd']);
  expect(pathsIn(item)).toEqual(['/a']);
});

test('a label that changes just before the TUI reads its thread is still sent', () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const condition = { target: 'ssh:box', cwd: '/srv', link: 'connecting', sandbox: 'holds' };
  const sent = [];
  const proxy = { notify: (_, { threadSettings }) => sent.push(threadSettings.environments[0].cwd) };
  const thread = { root: { id: 't' }, place: { target: { id: 'ssh:box' } } };
  const statusLine = new StatusLine(proxy, { find: () => thread }, { of: () => condition });
  statusLine.label('thread/resume', { thread: { id: 't' }, sandbox: {}, model: 'm' });
  condition.link = 'up';
  statusLine.label('thread/read', { thread: { id: 't' } });
  vi.advanceTimersByTime(1000);
  expect(sent).toEqual(['ssh:box /srv']);
});
