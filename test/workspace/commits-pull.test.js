import { createReadStream, existsSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { writeScript } from '../../lab/programs.js';
import { Reader } from '../../src/base/reader.ts';
import { plainName } from '../../src/workspace/commits/arrival-branch.ts';
import { branchMoveSchema } from '../../src/workspace/commits/commits.ts';
import { newPair, newRepository } from '../support/repositories.js';
import { describeShells } from '../support/shells.js';

const LINES = 'one\ntwo\nthree\nfour\nfive\n';
const arrivedNote = (branch, reason) => [`1 commit arrived on the branch ${branch}, since ${reason}.`];
const objectsOf = ({ folder }) => readdirSync(join(folder, '.git/objects'), { recursive: true }).sort();

describeShells(
  (shell) => {
    async function pushed(files) {
      const pair = newPair(shell, { files });
      await pair.push();
      return { ...pair, first: pair.here.head() };
    }

    test('the branch moves forward; staged and uncommitted changes stay as they are; no hook runs', async () => {
      const { here, there, push, pull, undo, first } = await pushed({ 'a.txt': LINES, 'b.txt': '', 'c.txt': '' });
      here.write({ 'a.txt': LINES.replace('one', 'staged'), 'b.txt': 'staged' });
      here.git('add', '.');
      here.write({ 'c.txt': 'not staged' });
      const stagedBefore = here.git('ls-files', '--stage');
      there.commit({ 'a.txt': LINES.replace('five', 'there') });
      const made = there.commit({ 'd.txt': '' });
      here.write({ 'a.txt': LINES.replace('one', 'staged').replace('five', 'there'), 'd.txt': '' });
      const ran = join(shell.newFolder(), 'ran');
      const hooks = ['reference-transaction', 'post-index-change'].map((name) => join(here.folder, '.git/hooks', name));
      for (const hook of hooks) writeScript(hook, `touch ${ran}`);

      const pulled = await pull({ withFiles: false });
      expect(existsSync(ran)).toBe(false);
      expect(pulled).toMatchObject({ arrived: { count: 2, branch: 'main', movedLocalBranch: true }, notes: [] });
      expect([here.head(), here.status()]).toEqual([made, '## main\nM  a.txt\nM  b.txt\n M c.txt']);
      expect(await pull({ withFiles: false })).toEqual({ notes: [] });

      expect(await undo(branchMoveSchema.parse(pulled.undo))).toBeUndefined();
      expect([here.head(), here.git('ls-files', '--stage')]).toEqual([first, stagedBefore]);
      expect(await undo(pulled.undo)).toBeUndefined();
      await push({ withFiles: false });
      expect(there.head()).toBe(made);
      expect(here.git('for-each-ref', '--contains', made)).toContain('refs/envhop/undone/');
      expect((await pull({ withFiles: false })).arrived.count).toBe(2);
      expect(here.git('for-each-ref', '--format=%(refname)')).toBe('refs/heads/main');
    });

    test('a commit that changes a staged line names what was staged, and undo stages it again', async () => {
      const { here, there, pull, undo } = await pushed();
      here.write({ 'a.txt': 'staged\n' });
      here.git('add', '.');
      there.commit({ 'a.txt': 'there\n' });
      const { notes, undo: move } = await pull();
      expect(here.git('show', /`git show (\w+)`/.exec(notes[0])[1])).toBe('staged');
      expect(here.status()).toBe('## main');
      await undo(move);
      expect(here.git('show', ':a.txt')).toBe('staged');
    });

    test('a staged file is not pushed out by a committed folder', async () => {
      const { here, there, pull } = await pushed();
      here.write({ lib: '' });
      here.git('add', '.');
      there.commit({ 'lib/b.txt': '' });
      const { notes } = await pull({ withFiles: false });
      expect(notes).toEqual(arrivedNote('envhop/main', 'they clash with what is in the index here'));
      expect(here.status()).toBe('## main\nA  lib');
    });

    test('a dry run says what would arrive, and changes nothing', async () => {
      const { here, there, pull, first } = await pushed();
      there.commit({ 'b.txt': '' });
      const before = objectsOf(here);
      expect(await pull({ dryRun: true })).toEqual({
        arrived: { count: 1, branch: 'main', movedLocalBranch: true },
        notes: [],
      });
      expect((await pull({ dryRun: true, reasonToHold: () => 'held' })).arrived.branch).toBe('envhop/main');
      expect([here.head(), here.branches(), objectsOf(here)]).toEqual([first, ['main'], before]);
      expect((await pull()).arrived.count).toBe(1);
    });

    test('when both have committed, nothing is rewritten, and the copy follows with the next push', async () => {
      const { here, there, push, pull } = await pushed();
      const [ours, theirs] = [here.commit({ 'b.txt': '' }), there.commit({ 'c.txt': '' })];
      expect((await pull()).notes).toEqual(arrivedNote('envhop/main', 'your branch has moved too'));
      expect([here.head(), here.git('rev-parse', 'envhop/main')]).toEqual([ours, theirs]);
      await push();
      here.git('branch', '--delete', '--force', 'envhop/main');
      expect(await pull()).toEqual({ notes: [] });
      expect(there.head()).toBe(ours);
    });

    test('a commit that was dropped here does not come back onto the branch', async () => {
      const { here, there, push, pull, first } = await pushed();
      here.commit({ 'dropped.txt': '' });
      await push();
      here.git('reset', '--quiet', '--hard', first);
      there.commit({ 'c.txt': '' });
      expect((await pull()).arrived.movedLocalBranch).toBe(false);
      expect(here.head()).toBe(first);
    });

    test('an amend or a reset there never moves a branch back', async () => {
      const { here, there, pull, first } = await pushed();
      const made = there.commit({ 'b.txt': '' });
      await pull();
      for (const branch of ['envhop/main', 'envhop/main-2']) {
        there.git('commit', '--quiet', '--amend', `--message=${branch}`);
        expect((await pull()).notes).toEqual(arrivedNote(branch, 'they do not continue your branch'));
      }
      there.git('reset', '--quiet', '--hard', first);
      expect(await pull()).toEqual({ notes: [] });
      expect(here.head()).toBe(made);
    });

    test('branches made there come home, also one that was left, and undo removes them', async () => {
      const { here, there, pull, undo, first } = await pushed();
      for (const name of ['left', 'fix/$(x);\u202e']) {
        there.git('switch', '--quiet', '--create', name, 'main');
        there.commit({ 'b.txt': name });
      }
      const pulled = await pull();
      expect(pulled.arrived).toEqual({ count: 1, branch: 'envhop/fix/x', movedLocalBranch: false });
      expect([here.head(), here.branches()]).toEqual([first, ['envhop/fix/x', 'envhop/left', 'main']]);
      expect(await undo(pulled.undo)).toBeUndefined();
      expect(here.branches()).toEqual(['main']);
      await pull();
      there.git('switch', '--quiet', 'main');
      there.git('merge', '--quiet', 'left');
      expect((await pull()).arrived).toEqual({ count: 1, branch: 'main', movedLocalBranch: true });
    });

    test('a branch under envhop/ is continued, unless it is checked out or its name cannot be had', async () => {
      const { here, there, pull } = await pushed();
      const arrive = async () => {
        there.commit({ 'b.txt': String(Math.random()) });
        return (await pull({ reasonToHold: () => 'held' })).arrived.branch;
      };
      here.git('branch', 'envhop');
      expect([await arrive(), await arrive()]).toEqual(['envhop-main', 'envhop-main']);
      here.git('branch', '--move', 'envhop', 'envhop/MAIN/x');
      expect(await arrive()).toBe('envhop/main-2');
      here.git('worktree', 'add', '--quiet', shell.newFolder(), 'envhop/main-2');
      expect(await arrive()).toBe('envhop/main-3');
    });

    test('any name becomes a plain branch name that git takes', () => {
      const repository = newRepository(shell.newFolder());
      const pieces = fc.constantFrom(...'a./-@{ ~^:\\\né', '..', '.lock', 'x'.repeat(49));
      const names = fc.sample(fc.string({ unit: pieces }), { seed: 1, numRuns: 500 }).map(plainName);
      expect(names.filter((name) => !/^\w[\w./-]*$/.test(name))).toEqual([]);
      const commit = repository.commit({ a: '' });
      repository.run(['update-ref', '--stdin'], names.map((name, at) => `verify refs/${at}/${name}\n`).join(''));
      expect(repository.head()).toBe(commit);
    });

    test('a held file counts even if a later commit takes it away, and a link is judged by its text', async () => {
      const { here, there, pull, first } = await pushed();
      there.commit({ 'é/.envrc': '' });
      there.commit({ 'é/.envrc': null });
      symlinkSync('/etc', join(there.folder, 'link'));
      there.git('add', 'link');
      there.git('commit', '--quiet', '--message=link');
      const asked = [];
      const reasonToHold = (path, link) => asked.push([path, link]) && (path.endsWith('rc') ? 'it runs' : undefined);
      expect((await pull({ reasonToHold })).notes).toEqual([
        '3 commits arrived on the branch envhop/main, since a commit touches é/.envrc, which is held: it runs.',
      ]);
      expect(asked).toEqual([
        ['link', '/etc'],
        ['\xc3\xa9/.envrc', undefined],
      ]);
      expect(here.head()).toBe(first);
    });

    test.for([
      [{ '.env': 'theirs' }, 'a commit adds .env, which is ignored here'],
      [{ '.gitignore': '' }, 'with their ignore rules, .env would no longer be ignored'],
      [{ 'big/data': '' }, 'a commit touches big/data, which envhop.toml excludes'],
      [{ '.envhop-sync/x': '' }, 'a commit touches .envhop-sync/x, which is held: envhop never writes there'],
    ])('a commit of %j does not move the branch', async ([files, reason]) => {
      const settings = '[workspace]\nexclude = ["big"]\n';
      const { here, there, pull, first } = await pushed({ '.gitignore': '.env\n', 'envhop.toml': settings });
      here.write({ '.env': 'secret' });
      there.commit(files);
      expect((await pull({ withFiles: false })).notes).toEqual(arrivedNote('envhop/main', reason));
      expect([here.head(), here.status()]).toEqual([first, '## main']);
    });

    test.for(['.git', '.GIT', 'git~1', '.g\u200cit', '..'])('a commit with a folder %s is refused', async (name) => {
      const { here, there, pull, first } = await pushed();
      const inner = there.run(['mktree'], `100644 blob ${there.git('rev-parse', 'HEAD:a.txt')}\tconfig\n`);
      const tree = there.run(['mktree'], `040000 tree ${inner}\t${name}\n`);
      there.git('update-ref', 'HEAD', there.git('commit-tree', '-p', 'HEAD', '-m', 'x', tree));
      const before = objectsOf(here);
      const refusal = {
        left: true,
        notes: [expect.stringMatching(/^The commits on main stay in the copy\. They fail git's checks: .*hasDot/)],
      };
      expect(await pull()).toEqual(refusal);
      expect(await pull({ machine: { run: shell.machine.run } })).toEqual(refusal);
      expect([here.head(), here.branches(), objectsOf(here)]).toEqual([first, ['main'], before]);
    });

    /** A scripted target: the real one, but for the pack that it sends. */
    const sending = (pieces) => ({
      ...shell.machine,
      run: shell.machine.run,
      async spawn() {
        const child = await shell.machine.spawn(['cat']);
        return { ...child, stdout: new Reader(Readable.from(pieces, { objectMode: false })) };
      },
    });

    test('a pack that is damaged, or lacks an object, leaves nothing behind', async () => {
      const { here, there, pull } = await pushed();
      const before = objectsOf(here);
      const packOf = (id) => {
        const name = there.run(['pack-objects', '--quiet', '.git/test'], `${id}\n`);
        return createReadStream(join(there.folder, `.git/test-${name}.pack`));
      };
      for (const pack of [() => ['PACK\x1b[2J'], () => packOf(there.head()), () => packOf(here.head())]) {
        there.commit({ 'b.txt': String(Math.random()) });
        expect(await pull({ machine: sending(pack()) })).toEqual({
          left: true,
          notes: [expect.stringContaining("git's checks")],
        });
      }
      expect(objectsOf(here)).toEqual(before);
    });

    test('a look that makes no sense brings nothing', async () => {
      const { pull } = await pushed();
      for (const commit of ['--all', 'HEAD', '0'.repeat(40)]) {
        const reply = ['present', 'id', '', 'refs/heads/main', commit, `${commit} refs/heads/x`, '', 'end', ''];
        const run = async () => ({ status: 0, stdout: Buffer.from(reply.join('\0')), stderr: '' });
        expect(await pull({ machine: { run } })).toEqual({ notes: [] });
      }
    });

    test('during a merge here they arrive under envhop/, and during a rebase there they wait', async () => {
      const { here, there, pull, first } = await pushed();
      there.commit({ 'b.txt': '' });
      here.write({ '.git/MERGE_HEAD': `${first}\n` });
      expect((await pull()).notes).toEqual(arrivedNote('envhop/main', 'a merge is in progress here'));
      const rebase = ['rebase', '--exec', 'git commit --amend --message=halfway && false', first];
      expect(() => there.git(...rebase)).toThrow();
      expect(await pull()).toEqual({ notes: [] });
    });

    test.for(['index.lock', 'refs/heads/main.lock'])('with %s here, they come with a later pull', async (lock) => {
      const { here, there, pull, first } = await pushed();
      const made = there.commit({ 'b.txt': '' });
      here.write({ [`.git/${lock}`]: '' });
      expect(await pull()).toEqual({
        left: true,
        notes: [expect.stringMatching(/\.lock.* The next pull tries again\.$/)],
      });
      expect([here.head(), here.git('ls-files')]).toEqual([first, 'a.txt']);
      rmSync(join(here.folder, '.git', lock));
      await pull();
      expect([here.head(), here.status()]).toEqual([made, '## main']);
    });

    test('a pull that was killed between the index and the branch is finished by the next', async () => {
      const { here, there, pull } = await pushed();
      const made = there.commit({ 'a.txt': 'two\n' });
      here.write({ 'a.txt': 'two\n' });
      here.git('add', '.');
      expect((await pull()).notes).toEqual([]);
      expect([here.head(), here.status()]).toEqual([made, '## main']);
    });

    test('undo refuses a branch that has moved or was left', async () => {
      const { here, there, pull, undo } = await pushed();
      const made = there.commit({ 'b.txt': '' });
      const { undo: move } = await pull();
      here.git('switch', '--quiet', '--create', 'other');
      expect(await undo(move)).toBe('The branch main cannot go back, since you are no longer on it.');
      here.git('switch', '--quiet', 'main');
      here.commit({ 'c.txt': '' });
      expect(await undo(move)).toBe('The branch main has moved since that pull.');
      expect(here.git('rev-parse', 'HEAD~')).toBe(made);
    });
  },
  { only: ['dash'] },
);
