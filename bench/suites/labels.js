import { randomUUID } from 'node:crypto';
import { newUser } from '../../lab/lab.js';
import { importSource } from '../import-source.js';
import { interleave, report } from '../measure.js';

export default async function labels() {
  const ms = await labelOneCall();
  report('label a command with 16 KB of output', `${ms.toFixed(2)} ms`, '10 ms', ms < 10);
}

/** Everything that a label costs: its line in the journal, and the rewriting of the call's three messages. */
async function labelOneCall() {
  process.env.ENVHOP_HOME = newUser().env.ENVHOP_HOME;
  const { Labels, TUI, Journal } = await importSource(
    'agents/codex/labels/labels.ts',
    'agents/codex/labels/styles.ts',
    'threads/journal.ts',
  );
  const journal = new Journal('thread');
  const labeller = new Labels({ journalOf: () => journal }, TUI);
  const output = `${'output '.repeat(9)}\n`.repeat(256);
  const [ms] = await interleave(500, () => {
    const [id, where] = [randomUUID(), { threadId: 'thread', turnId: 'turn' }];
    const item = { type: 'commandExecution', id, command: 'sh -c make', cwd: '/', status: '', commandActions: [] };
    journal.noteCall(id, where.turnId, 'ssh:h1');
    labeller.notification('item/started', { ...where, item });
    labeller.notification('item/commandExecution/outputDelta', { ...where, itemId: id, delta: output });
    const shown = labeller.notification('item/completed', { ...where, item: { ...item, aggregatedOutput: output } });
    if (!shown.item.command.includes('[ssh:h1]')) throw new Error('The command got no label.');
  });
  return ms;
}
