import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../lab/programs.js';

const filesIn = (folder, ending) =>
  readdirSync(join(ROOT, folder), { recursive: true })
    .filter((name) => name.endsWith(ending))
    .map((name) => join(folder, name));

const PAGES = ['README.md', ...filesIn('docs', '.md')];

const read = (file) => readFileSync(join(ROOT, file), 'utf8');
const proseOf = (page) => read(page).replace(/^ *(`{3,})[\s\S]*?^ *\1$/gm, '');

/** Each relative link of a page, as a path from the root and an anchor. */
function linksOf(page) {
  const links = proseOf(page).matchAll(/\]\((?!\w+:)([^)#\s]*)(?:#([^)\s]*))?\)/g);
  return [...links].map(([, path, anchor]) => ({ file: path ? join(dirname(page), path) : page, anchor }));
}

/** As GitHub makes them. */
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );

test('every relative link leads to a file, and every anchor to a heading', () => {
  const isBroken = ({ file, anchor }) =>
    !existsSync(join(ROOT, file)) || (anchor !== undefined && !anchorsOf(file).includes(anchor));
  const broken = PAGES.flatMap((page) =>
    linksOf(page)
      .filter(isBroken)
      .map(({ file, anchor = '' }) => `${page} → ${file}#${anchor}`),
  );
  expect(broken).toEqual([]);
});

test('every page can be reached from the README', () => {
  const reached = new Set(['README.md']);
  for (const page of reached) {
    for (const { file } of linksOf(page)) if (PAGES.includes(file)) reached.add(file);
  }
  expect(PAGES.filter((page) => !reached.has(page))).toEqual([]);
});

test('every guide has a test that follows it', () => {
  const tests = ['test/guides', 'test/clusters'].flatMap((folder) => filesIn(folder, '.test.js')).map(read);
  const isFollowed = (page) => tests.some((source) => source.includes(`openGuide('${page}'`));
  expect(filesIn('docs/guides', '.md').filter((page) => !isFollowed(page))).toEqual([]);
});
