// Artifacts, between two folders.
import { chmodSync, linkSync, readdirSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { fetchArtifacts } from '../../src/workspace/artifacts/fetch.ts';
import { parseArtifactPattern } from '../../src/workspace/artifacts/patterns.ts';
import { describePairs, pathsOf } from '../workspace/support.js';

async function fetchFrom(shell, { workspace, there, pull }, texts, more) {
  return fetchArtifacts({
    ...{ workspace, machine: shell.machine, folder: there.root, signal: new AbortController().signal },
    patterns: texts.map((text) => parseArtifactPattern(text, '')),
    pulled: await pull(),
    run: { id: '12345678', startedAt: Infinity },
    ...more,
  });
}

describePairs(({ shell, newPushedPair }) => {
  test('matching files and folders come with any name and their mode, and only once', async () => {
    const pair = await newPushedPair({ '.gitignore': 'out/\n*.bin\n' });
    const wanted = {
      ...{ 'a (1).bin': 'a', '日本\n-.bin': 'b', 'large.bin': 'x'.repeat(1_100_000), 'out/run/latest': '-> deep' },
      ...{ 'out/run/deep/.hidden': 'c', 'cov/.gitignore': '*\n', 'cov/index.html': 'd' },
    };
    pair.there.write({ ...wanted, 'out/other': 'no', 'out/x.bin': 'no', '.dot.bin': 'no' });
    chmodSync(pair.there.at('a (1).bin'), 0o755);
    linkSync(pair.there.at('a (1).bin'), pair.there.at('same.bin'));
    const texts = ['*.bin', './out/r*/', 'cov', 'missing/*'];
    expect(await fetchFrom(shell, pair, texts)).toMatchObject({ count: 8, problems: [], unmatched: ['missing/*'] });
    expect(pair.here.read()).toEqual({ '.gitignore': 'out/\n*.bin\n', ...wanted, 'same.bin': 'a' });
    expect(statSync(pair.here.at('a (1).bin')).mode & 0o777).toBe(0o755);
    expect(await fetchFrom(shell, pair, texts)).toMatchObject({ count: 8, cameHome: [], problems: [] });
  });
});

describePairs(
  ({ shell, newPushedPair }) => {
    test('nothing lands outside the project or in .git, and what could run here is held', async () => {
      const outside = shell.newFolder();
      const pair = await newPushedPair({ '.gitignore': 'out/\n', 'out/linked': `-> ${outside}` });
      pair.there.write({
        ...{ 'out/linked/x': '1', 'out/away': `-> ${outside}`, 'out/.envrc': '1', 'out/fine': '1' },
        ...{ 'out/.git/config': '1', 'out/.GIT/config': '1' },
      });
      const { cameHome, problems } = await fetchFrom(shell, pair, ['out']);
      expect([pathsOf(cameHome), pathsOf(problems)]).toEqual([
        ['out/fine'],
        ['out/.envrc', 'out/away', 'out/linked/x'],
      ]);
      expect([readdirSync(outside), readdirSync(pair.here.at('out'))]).toEqual([[], ['fine', 'linked']]);
      const agreed = await fetchFrom(shell, pair, ['out/.envrc'], { confirmHeld: async () => true });
      expect(pathsOf(agreed.cameHome)).toEqual(['out/.envrc']);
    });

    test('a file that travels is left to the pull, so an edit here that was not sent stays', async () => {
      const pair = await newPushedPair({ edited: 'old', merged: '1\n2\n3\n4\n5\n' });
      pair.here.write({ edited: 'new', merged: 'one\n2\n3\n4\n5\n' });
      pair.there.write({ merged: '1\n2\n3\n4\nfive\n' });
      expect(await fetchFrom(shell, pair, ['*'])).toMatchObject({ count: 2, cameHome: [], problems: [] });
      expect(pair.here.read()).toEqual({ edited: 'new', merged: 'one\n2\n3\n4\nfive\n' });
    });
  },
  { only: ['dash'] },
);
