import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import * as stores from '../../src/machine/stores.ts';
import { readStarts } from '../../src/sandbox/transcripts.ts';
import { transcript } from '../sandbox/transcript.js';
import { describeShells } from '../support/shells.js';
import { writeFiles } from '../workers/repository.js';

describeShells((shell) => {
  test('a store is made, imported into, listed, read and deleted', async () => {
    const { machine } = shell;
    const [root, source] = [join(shell.newFolder(), 'a b'), shell.newFolder()];
    const store = `${root}/box/history`;
    const [kept, added] = ['kept', 'added'].map((id) => `sessions/2026/rollout-${id}.jsonl`);
    const named = (id, name) => `${JSON.stringify({ id, thread_name: name })}\n`;
    expect(await stores.readRecipes(machine, root)).toEqual(new Map());
    await stores.createStoreFolder(machine, root, 'box');
    await stores.writeRecipe(machine, `${root}/box/sandbox.json`, '{}');
    expect(await stores.readRecipes(machine, root)).toEqual(new Map([['box', '{}']]));

    writeFiles(store, { [kept]: transcript({ id: 'kept' }), 'session_index.jsonl': named('kept', 'ours') });
    writeFiles(source, {
      [added]: transcript({ id: 'added', prompt: 'Grüße "an" alle' }),
      'session_index.jsonl': named('kept', 'theirs') + named('added', 'new'),
    });
    await stores.importFiles(machine, source, store, [added]);
    expect(readFileSync(`${store}/session_index.jsonl`, 'utf8')).toBe(named('kept', 'ours') + named('added', 'new'));

    symlinkSync(source, `${store}/projects`);
    const { files, ...rest } = await stores.listContents(machine, store);
    expect([files.sort(), rest]).toEqual([[added, kept], { specialFiles: ['projects'], errors: [] }]);
    expect((await readStarts(machine, store, files)).get(added)).toEqual({
      id: 'added',
      started: '2026-01-02T03:04:05.000Z',
      prompt: 'Grüße "an" alle',
    });

    await stores.deleteStoreFolder(machine, root, 'box');
    expect([existsSync(store), existsSync(join(source, added))]).toEqual([false, true]);
  });
});
