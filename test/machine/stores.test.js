import { appendFileSync, existsSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fetchFolder, sendFolder } from '../../src/machine/store-transfer.ts';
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
    const { files, stamps, ...rest } = await stores.listContents(machine, store);
    expect([files.sort(), rest]).toEqual([[added, kept], { specialFiles: ['projects'], errors: [] }]);
    const { size, mtimeMs } = statSync(join(source, added));
    expect(stamps.get(added)).toEqual({ bytes: size, modified: Math.floor(mtimeMs / 1000) });
    expect((await readStarts(machine, store, files)).get(added)).toEqual({
      id: 'added',
      started: '2026-01-02T03:04:05.000Z',
      prompt: 'Grüße "an" alle',
    });

    // By way of another machine: one transcript has grown, and the other has gone its own way.
    appendFileSync(join(source, added), '{"later":1}\n');
    writeFiles(source, { [kept]: transcript({ id: 'kept', prompt: 'Another start' }) });
    const [here, there] = [shell.newFolder(), `${root}/box/incoming`];
    await fetchFolder(machine, { folder: source, stamps, paths: [added, kept], optional: ['missing'] }, here);
    await sendFolder(machine, here, there);
    expect(await stores.importFiles(machine, there, store, [added, kept])).toEqual([kept]);
    expect(readFileSync(join(store, added), 'utf8')).toBe(readFileSync(join(source, added), 'utf8'));
    expect(readFileSync(join(store, kept), 'utf8')).toBe(transcript({ id: 'kept' }));
    const link = { folder: store, paths: ['projects'], optional: [], stamps };
    await expect(fetchFolder(machine, link, here)).rejects.toThrow('no plain file');

    await stores.deleteStoreFolder(machine, root, 'box');
    expect([existsSync(store), existsSync(join(source, added))]).toEqual([false, true]);
  });
});
