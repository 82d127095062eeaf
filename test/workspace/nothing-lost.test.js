import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { must, which } from '../../lab/programs.js';
import { Workspace } from '../../src/workspace/workspace.ts';
import { needs } from '../support/hosts.js';
import { describePairs, numbered, pathsOf } from './support.js';

const [MOUNT, UNMOUNT] = ['mount', 'umount'].map(which);

const lines = (...changed) => ['1', '2', '3', '4', '5'].map((line, index) => `${changed[index] ?? line}\n`).join('');
const [FIRST, LAST, BOTH] = [lines('here'), lines(...Array(4), 'there'), lines('here', ...Array(3), 'there')];

describePairs(
  ({ shell, newPair, newPushedPair }) => {
    describe('both sides change', () => {
      test.for(['push', 'pull'])('different lines merge on %s, and reach the other side after', async (first) => {
        const pair = await newPushedPair({ f: lines() });
        const { here, there } = pair;
        here.write({ f: FIRST });
        there.write({ f: LAST });
        chmodSync(there.at('f'), 0o755);
        const { sent, cameHome } = await pair[first]();
        expect([...sent, ...cameHome]).toEqual([{ path: 'f', change: 'merged' }]);
        expect([here.read().f, there.read().f]).toEqual(first === 'push' ? [FIRST, BOTH] : [BOTH, LAST]);
        expect((await pair.sync()).conflicts).toEqual([]);
        expect([here.read().f, there.read().f, statSync(here.at('f')).mode & 0o100]).toEqual([BOTH, BOTH, 0o100]);
      });

      const CONFLICTS = [
        ['one line', { f: lines('a') }, { f: lines('b') }, ['f']],
        ['an edit here and a deletion', { f: FIRST }, { f: null }, ['f']],
        ['a deletion and an edit there', { f: null }, { f: LAST }, ['f']],
        ['two new files', { g: 'a' }, { g: 'b' }, ['g']],
        ['binary files', { f: `\0${FIRST}` }, { f: `${LAST}\0` }, ['f']],
        ['a file and a folder', { g: 'a' }, { 'g/x': 'b' }, ['g', 'g/x']],
        ['a folder and a link', { 'g/x': 'a' }, { g: '-> keep' }, ['g', 'g/x']],
      ];
      test.for(CONFLICTS.flatMap((row) => ['ours', 'theirs'].map((side) => [row[0], side, ...row.slice(1)])))(
        '%s: both stay, the rest is applied, and --%s settles it',
        async ([, side, ours, theirs, paths]) => {
          const { here, there, sync, push, pull } = await newPushedPair({ f: lines(), keep: 'k' });
          here.write({ ...ours, mine: 'm' });
          there.write({ ...theirs, yours: 'y' });
          const expected = [
            { ...here.read(), yours: 'y' },
            { ...there.read(), mine: 'm' },
          ];
          for (const again of [sync, push, pull]) expect(pathsOf((await again()).conflicts)).toEqual(paths);
          expect([here.read(), there.read()]).toEqual(expected);
          expect((await pull({ [side]: [paths[0]] })).conflicts).toEqual([]);
          const winner = expected[side === 'ours' ? 0 : 1];
          expect([here.read(), there.read()]).toEqual([winner, winner]);
          expect(await sync()).toMatchObject({ sent: [], cameHome: [], conflicts: [], waiting: 0 });
        },
      );

      test('a first push into a folder with files overwrites and deletes nothing', async () => {
        const { there, push } = newPair({ same: 's', differs: 'ours', 'dir/new': 'n' });
        there.write({ same: 's', differs: 'them', 'dir/own': 'o' });
        chmodSync(there.at('same'), 0o600);
        expect(await push()).toMatchObject({
          sent: [{ path: 'dir/new' }],
          conflicts: [{ path: 'differs' }],
          waiting: 1,
        });
        expect(there.read()).toEqual({ same: 's', differs: 'them', 'dir/own': 'o', 'dir/new': 'n' });
      });

      test('a file that is saved on the other side during a sync is kept', async () => {
        const { here, there, push, pull, sync } = await newPushedPair({ f: lines(), g: lines() });
        here.write({ f: FIRST, new: 'ours' });
        const pushed = await push({ onProgress: () => there.write({ f: LAST, new: 'theirs' }) });
        expect([pushed.sent, pathsOf(pushed.conflicts)]).toEqual([[], ['f', 'new']]);
        there.write({ g: LAST });
        await pull({ onProgress: () => here.write({ g: FIRST }) });
        expect(pathsOf((await sync()).conflicts)).toEqual(['new']);
        expect([here.read(), there.read()]).toEqual(
          ['ours', 'theirs'].map((text) => ({ f: BOTH, g: BOTH, new: text })),
        );
      });

      test.for([
        ['a small push', 1],
        ['a large push', 400_000],
      ])('%s names a full disk on this machine, and the next sync completes it', async ([, lines], context) => {
        needs(context, 'linux');
        const { here, there, project, push, sync } = await newPushedPair({ a: 'a\n' });
        const [id] = readdirSync(join(project.stateFolder, 'copies'));
        const contents = join(project.stateFolder, 'copies', id, 'contents-0');
        renameSync(contents, `${contents}.aside`);
        symlinkSync('/dev/full', contents);
        here.write({ a: 'new\n'.repeat(lines) });
        const message = `The disk of ${project.stateFolder} on this machine is full. Make room there, and sync again.`;
        await expect(push()).rejects.toMatchObject({ code: 'no-space', message });
        renameSync(`${contents}.aside`, contents);
        expect((await sync()).conflicts).toEqual([]);
        expect(there.read().a === 'new\n'.repeat(lines)).toBe(true);
      });

      test('a pull with no room to keep the old file names that disk, and changes nothing', async (context) => {
        needs(context, 'root');
        const old = 'old\n'.repeat(50_000);
        const { here, there, project, pull } = await newPushedPair({ a: old });
        const pulls = join(project.stateFolder, 'pulls');
        mkdirSync(pulls);
        must(MOUNT, ['-t', 'tmpfs', '-o', 'size=64k', 'tmpfs', pulls]);
        there.write({ a: 'new\n' });
        const failure = await pull().catch((error) => error);
        must(UNMOUNT, [pulls]);
        expect(failure.message).toContain(`The disk of ${project.stateFolder} on this machine is full.`);
        expect(here.read().a === old).toBe(true);
        await pull();
        expect(here.read().a).toBe('new\n');
      });

      test('two syncs of one project take turns', async () => {
        const { here, there, newWorkspace } = await newPushedPair({ a: 'a' });
        here.write(numbered(5));
        let waits = 0;
        const request = { push: true, pull: true, onWait: () => waits++ };
        const reports = await Promise.all([0, 1].map(() => newWorkspace().sync(shell.machine, request)));
        expect(reports.map(({ sent }) => sent.length).sort()).toEqual([0, 5]);
        expect([waits > 0, there.read()]).toEqual([true, here.read()]);
      });

      test('names that differ only in case are reported where the disk cannot hold both', async () => {
        const { here, there, push } = await newPushedPair({ readme: '1', 'src/a': 'a' });
        // This is how a scan tells such a disk.
        mkdirSync(there.at('.ENVHOP-SYNC'));
        here.write({ README: '2', 'SRC/b': 'b', other: 'o' });
        const { sent, conflicts } = await push();
        expect([pathsOf(sent), pathsOf(conflicts)]).toEqual([['other'], ['README', 'SRC/b']]);
        expect(conflicts[0].reason).toBe('it differs only in letter case from readme, and the disk cannot hold both');
      });
    });

    describe('deletions', () => {
      test.for([
        [10, 9, false],
        [12, 6, false],
        [12, 7, true],
        [500, 200, false],
        [500, 201, true],
      ])('of %i files, %i: refused is %s', async ([total, deleted, isRefused]) => {
        const { here, there, pull } = await newPushedPair(numbered(total));
        for (const path of Object.keys(numbered(deleted))) rmSync(there.at(path));
        there.write({ new: 'n' });
        const { refusal, cameHome } = await pull();
        expect([Boolean(refusal), cameHome.length]).toEqual([isRefused, isRefused ? 0 : deleted + 1]);
        await pull({ force: true });
        expect(here.read()).toEqual(there.read());
      });

      test.for([
        ['is removed', ({ root }) => rmSync(root, { recursive: true })],
        ['is emptied', ({ root, at }) => readdirSync(root).map((name) => rmSync(at(name), { recursive: true }))],
        ['loses all but its dot files', ({ write }) => write({ a: null, dir: null })],
      ])('a copy that %s deletes nothing, and a push fills it', async ([, lose]) => {
        const files = { a: 'a', 'dir/b': 'b', '.hidden': 'h' };
        const { here, there, push, pull } = await newPushedPair(files);
        lose(there);
        expect((await pull({ force: true })).refusal).toMatch(/missing or empty/);
        expect(await push()).toMatchObject({ isNew: true, conflicts: [] });
        expect([here.read(), there.read()]).toEqual([files, files]);
      });

      test('a copy that went back to a snapshot takes nothing back here', async () => {
        const { here, there, sync, pull } = await newPushedPair({ a: 'old', b: 'b' });
        cpSync(there.root, `${there.root}.snapshot`, { recursive: true });
        here.write({ a: 'new', c: 'c' });
        await sync();
        rmSync(there.root, { recursive: true });
        cpSync(`${there.root}.snapshot`, there.root, { recursive: true });
        for (let times = 0; times < 4; times++) await pull({ dryRun: true });
        expect(await sync()).toMatchObject({ cameHome: [], sent: [{ path: 'c' }], conflicts: [{ path: 'a' }] });
        expect(here.read()).toEqual({ a: 'new', b: 'b', c: 'c' });
      });

      test('git clean in the copy does not make it a stranger', async () => {
        const { here, there, sync } = await newPushedPair({ a: '1', b: 'b' }, { isRepository: true });
        there.git('clean', '-fdxq');
        there.write({ a: '2' });
        expect(await sync()).toMatchObject({ cameHome: [{ path: 'a' }], conflicts: [], notes: [] });
        expect(here.read().a).toBe('2');
      });

      test('a folder that was never pushed to is not pulled, and none that is too wide is pushed to', async () => {
        const { here, there, project, pull } = newPair({ a: 'a' });
        there.write({ b: 'b' });
        await expect(pull()).rejects.toThrow(/has no copy at/);
        const pushTo = (folder) => new Workspace(project, { folder }).sync(shell.machine, { push: true });
        for (const folder of ['~', '~/']) await expect(pushTo(folder)).rejects.toThrow(/is or holds the home folder/);
        await expect(pushTo(here.at('inner'))).rejects.toThrow(/overlaps the project/);
        expect(existsSync(there.at('.envhop-sync'))).toBe(false);
      });
    });

    describe('undo', () => {
      test('puts back edits, deletions, new files, modes, links and merges, and a pull brings them again', async () => {
        const { here, there, sync, pull, undo } = await newPushedPair({
          f: lines(),
          gone: 'g',
          link: '-> f',
          run: 'r',
          k: 'k',
        });
        here.write({ f: FIRST });
        const before = here.read();
        there.write({ f: LAST, gone: null, link: '-> run', 'new/deep': 'n' });
        chmodSync(there.at('run'), 0o755);
        await sync();
        const after = here.read();
        expect(await undo()).toMatchObject({ refused: [], restored: { length: 5 } });
        expect([here.read(), statSync(here.at('run')).mode & 0o100, existsSync(here.at('new'))]).toEqual([
          before,
          0,
          false,
        ]);
        await expect(undo()).rejects.toThrow(/no pull to undo/);
        expect((await pull()).conflicts).toEqual([]);
        expect([here.read(), there.read()]).toEqual([after, after]);
      });

      test('refuses a file that was edited since, until that is taken back or given up', async () => {
        const { here, there, pull, undo } = await newPushedPair({ a: '0', b: '0', c: '0' });
        there.write({ a: '1', b: '1', c: '1' });
        await pull();
        here.write({ a: 'mine', b: 'mine' });
        expect(pathsOf((await undo()).refused)).toEqual(['a', 'b']);
        here.write({ a: '1' });
        expect(pathsOf((await undo({ keepEdited: true })).restored)).toEqual(['a']);
        expect(here.read()).toEqual({ a: '0', b: 'mine', c: '0' });
        await expect(undo()).rejects.toThrow(/no pull to undo/);
      });

      test('reaches back over the last 20 pulls that changed something', async () => {
        const { here, there, pull, undo } = await newPushedPair({ a: '0' });
        for (let version = 1; version <= 22; version++) {
          there.write({ a: String(version) });
          await pull();
        }
        await pull();
        for (let times = 0; times < 20; times++) await undo();
        expect(here.read()).toEqual({ a: '2' });
        await expect(undo()).rejects.toThrow(/no pull to undo/);
      });
    });

    describe('held files', () => {
      const RUNNING = ['.claude/settings.json', 'sub/.Codex/config.toml', '.MCP.json', 'x/y/.vscode/tasks.json'];
      const HELD = {
        ...Object.fromEntries(
          [...RUNNING, '.envrc', 'x/.gitattributes', 'Hooks/pre-commit'].map((path) => [path, '#']),
        ),
        ...{ 'envhop.toml': '#', absolute: '-> /etc/passwd', 'x/up': '-> ../..', 'to-git': '-> .git/hooks' },
        '.gitignore': '',
      };

      test.for(['force', 'a yes'])('wait while the rest is applied, and come home after %s', async (way) => {
        const start = { '.gitignore': '.env\n', '.env': 'secret', a: '1' };
        const { here, there, sync, pull, undo } = await newPushedPair(start, { isRepository: true });
        here.git('config', 'core.hooksPath', 'hooks');
        there.write({ ...HELD, a: '2', inside: '-> a' });
        for (const times of [1, 2]) expect(pathsOf((await sync()).held), `${times}`).toEqual(Object.keys(HELD).sort());
        expect([here.read(), there.read()['.env']]).toEqual([{ ...start, a: '2', inside: '-> a' }, undefined]);
        there.write({ a: '3' });
        expect((await pull(way === 'force' ? { force: true } : { confirmHeld: async () => true })).held).toEqual([]);
        expect(here.read()).toEqual({ ...start, ...HELD, a: '3', inside: '-> a' });
        await undo();
        expect(here.read()).toEqual({ ...start, a: '2', inside: '-> a' });
      });

      test('a yes holds for the version that was asked about, and a no is not asked again', async () => {
        const { here, there, pull } = await newPushedPair({ a: 'a' });
        there.write({ '.envrc': 'harmless' });
        const swapping = async () => void there.write({ '.envrc': 'not so' }) ?? true;
        expect(pathsOf((await pull({ confirmHeld: swapping })).held)).toEqual(['.envrc']);
        const asked = [];
        for (const _ of [1, 2]) await pull({ confirmHeld: async (held) => asked.push(pathsOf(held)) === 0 });
        expect([asked, here.read()]).toEqual([[['.envrc']], { a: 'a' }]);
      });

      test('not even force writes into a .git, through a link, or over an ignored file', async () => {
        const outside = shell.newFolder();
        const start = { '.gitignore': 'data\n.env\n', data: `-> ${outside}`, '.env': 'secret', out: `-> ${outside}` };
        const { here, there, pull } = await newPushedPair(start, { isRepository: true });
        const config = here.git('config', '--list', '--local');
        here.write({ out: `-> ${outside}/.` });
        there.write({ out: null });
        const gits = ['.GIT/config', 'sub/.Git/hooks/x', 'git~1/config', '.g\u200cit/config', '.git./config'];
        there.write(Object.fromEntries([...gits, 'data/x', 'out/x', '.env'].map((path) => [path, 'theirs'])));
        expect((await pull({ force: true })).cameHome).toEqual([]);
        expect([readdirSync(outside), here.git('config', '--list', '--local')]).toEqual([[], config]);
        expect(here.read()).toEqual({ ...start, out: `-> ${outside}/.` });
      });
    });
  },
  { only: ['dash'] },
);
