import { chownSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { writeScript } from '../../lab/programs.js';
import { GIT, newPair, newRepository, repositoryAt } from '../support/repositories.js';
import { describeShells } from '../support/shells.js';

const BEHIND = "The copy's git does not show your latest commit.";

/** Adds commits to main in one process. Each changes `count.txt`. */
function addCommits(side, count) {
  const commits = Array.from({ length: count }, (_, index) => {
    const from = index === 0 ? 'from refs/heads/main^0\n' : '';
    const committer = `committer A <a@example.com> ${Math.floor(Date.now() / 1000) + index} +0000`;
    return `commit refs/heads/main\n${committer}\ndata 1\nx\n${from}M 644 inline count.txt\ndata <<END\n${Math.random()}\nEND\n`;
  });
  side.run(['fast-import', '--quiet'], commits.join(''));
  side.git('reset', '--quiet', '--hard');
}

describeShells(
  (shell) => {
    test('the copy shows the same status, diff and log, follows the branch, and its commits come home', async () => {
      const { here, there, push, pull } = newPair(shell, { files: { 'a.txt': 'one\n', 'odd "é\n$x': '1' } });
      here.commit({ 'b.txt': 'two\n' });
      here.write({ 'a.txt': 'edited\n', 'new.txt': '' });
      const expectSame = () => {
        for (const args of [['status', '--short', '--branch'], ['diff'], ['log', '--stat']])
          expect(there.git(...args)).toBe(here.git(...args));
      };
      expect(await push()).toEqual([]);
      expectSame();
      here.git('switch', '--quiet', '--create', "it's/$(new)");
      here.commit({ 'b.txt': null, 'odd "é\n$x': '2', 'b.txt.d/c': '' });
      expect(await push()).toEqual([]);
      expectSame();
      there.commit({ 'c.txt': 'three\n' });
      expect((await pull()).arrived).toEqual({ count: 1, branch: "it's/$(new)", movedLocalBranch: true });
      expectSame();
    });
  },
  { except: ['busybox'] },
);

describeShells(
  (shell) => {
    test('a target without git gets no repository, and nothing is said', async () => {
      await shell.machine.open();
      vi.stubEnv('PATH', join(GIT, '..'));
      const { there, push, pull } = newPair(shell);
      expect(await push()).toEqual([]);
      expect(await pull()).toEqual({ notes: [] });
      expect(readdirSync(there.folder)).toEqual(['a.txt']);
    });
  },
  { only: ['busybox'] },
);

describeShells(
  (shell) => {
    test('only the author is sent: no remote, hook, tag, other branch or stash', async () => {
      const { here, there, push } = newPair(shell);
      here.git('remote', 'add', 'origin', 'https://me:secret@example.com/a.git');
      here.git('config', 'user.name', '--global $(x)');
      here.git('tag', 'v1');
      here.git('switch', '--quiet', '--create', 'private');
      const secret = here.commit({ 'secret.txt': 'x' });
      here.git('switch', '--quiet', 'main');
      writeScript(join(here.folder, '.git/hooks/pre-commit'), 'exit 1');
      await push();
      expect(
        there
          .git('config', '--local', '--list')
          .split('\n')
          .filter((line) => !line.startsWith('core.')),
      ).toEqual(['user.name=--global $(x)', 'user.email=tester@example.com']);
      expect(readdirSync(join(there.folder, '.git/hooks'))).toEqual([]);
      expect(there.git('for-each-ref', '--format=%(refname)')).toBe('refs/heads/main');
      expect(() => there.git('cat-file', '-e', secret)).toThrow();
    });

    test('when nothing has moved, a sync is one look there and one git process here', async () => {
      const { push, start } = newPair(shell);
      await push();
      const [bin, log] = [shell.newFolder(), join(shell.newFolder(), 'log')];
      writeScript(join(bin, 'git'), `echo "$*" >>${log}; exec ${GIT} "$@"`);
      const run = vi.fn((...args) => shell.machine.run(...args));
      vi.stubEnv('PATH', `${bin}:${shell.env.PATH}`);
      const commits = start({ run });
      const results = [await commits.pull({ reasonToHold() {}, dryRun: false }), await commits.push()];
      vi.stubEnv('PATH', shell.env.PATH);
      expect(results).toEqual([{ notes: [] }, { notes: [] }]);
      expect(run).toHaveBeenCalledTimes(1);
      expect(readFileSync(log, 'utf8').trim().split('\n')).toHaveLength(1);
    });

    test('the history is cut at 200 commits, and stays sound when an older commit is checked out', async () => {
      const { here, there, push, pull } = newPair(shell);
      addCommits(here, 450);
      await push();
      expect(there.git('rev-list', '--count', 'HEAD')).toBe('200');
      here.git('switch', '--quiet', '--detach', 'HEAD~220');
      await push();
      expect([there.status(), there.head()]).toEqual(['## HEAD (no branch)', here.head()]);
      here.git('switch', '--quiet', 'main');
      here.commit({ 'b.txt': '' });
      await push();
      expect(there.git('rev-list', '--count', 'HEAD')).toBe('201');
      there.git('fsck', '--full');
      there.commit({ 'c.txt': '' });
      await pull();
      expect(here.git('rev-list', '--count', 'HEAD')).toBe('453');
      expect(here.git('rev-parse', '--is-shallow-repository')).toBe('false');
    });

    test('a recent merge of an old branch does not hide the history', async () => {
      const { here, there, push } = newPair(shell);
      here.git('switch', '--quiet', '--create', 'old');
      here.commit({ 'old.txt': '' });
      here.git('switch', '--quiet', 'main');
      addCommits(here, 250);
      here.git('merge', '--quiet', '--no-edit', 'old');
      await push();
      expect(there.git('rev-list', '--count', 'HEAD')).toBe('201');
      there.git('fsck', '--full');
    });

    test.for([
      ['shallow', ['--depth=2'], '2'],
      ['partial', ['--filter=blob:none'], '1'],
      ['partial and sparse', ['--filter=blob:none', '--sparse'], '1'],
    ])('a %s clone works without its remote', async ([, flags, count]) => {
      const origin = newRepository(shell.newFolder());
      origin.commit({ 'far/away.txt': 'far\n' });
      addCommits(origin, 5);
      origin.git('config', 'uploadpack.allowFilter', 'true');
      const clone = repositoryAt(shell.newFolder());
      clone.git('clone', '--quiet', ...flags, `file://${origin.folder}`, '.');
      clone.setAuthor();
      const log = join(shell.newFolder(), 'asked');
      clone.git('config', 'remote.origin.uploadpack', `touch ${log}; git upload-pack`);
      const { here, there, push, pull } = newPair(shell, { here: clone, files: null });
      expect(await push()).toEqual([]);
      expect([there.git('rev-list', '--count', 'HEAD'), there.status()]).toEqual([count, '## main']);
      there.write({ 'count.txt': 'new\n' });
      there.git('commit', '--quiet', '--all', '--message=new');
      expect(await pull()).toMatchObject({ arrived: { count: 1, movedLocalBranch: true }, notes: [] });
      expect(existsSync(log)).toBe(false);
      expect([here.status(), here.git('ls-files')]).toEqual([
        '## main...origin/main [ahead 1]',
        'count.txt\nfar/away.txt',
      ]);
    });

    test.for([
      ['SHA-256', () => newRepository(shell.newFolder(), '--object-format=sha256')],
      [
        'a linked worktree',
        () => {
          const [main, folder] = [newRepository(shell.newFolder()), shell.newFolder()];
          main.commit({ 'first.txt': '' });
          main.git('worktree', 'add', '--quiet', '-b', 'side', folder);
          return repositoryAt(folder);
        },
      ],
      [
        'a detached HEAD',
        () => {
          const here = newRepository(shell.newFolder());
          here.commit({ 'first.txt': '' });
          here.git('switch', '--quiet', '--detach');
          return here;
        },
      ],
    ])('%s works both ways', async ([, make]) => {
      const { here, there, push, pull, undo } = newPair(shell, { here: make() });
      const first = here.head();
      await push();
      expect([there.head(), there.status()]).toEqual([first, here.status()]);
      const made = there.commit({ 'a.txt': null, 'b.txt': '' });
      const pulled = await pull();
      expect([here.head(), here.status()]).toEqual([made, there.status()]);
      expect(await undo(pulled.undo)).toBeUndefined();
      expect(here.head()).toBe(first);
    });

    test('a branch with no commit yet gets its first from the copy', async () => {
      const { here, there, push, pull, undo } = newPair(shell, { files: null });
      here.git('switch', '--quiet', '--create', 'trunk');
      expect(await push()).toEqual([]);
      expect(there.status()).toBe('## No commits yet on trunk');
      const made = there.commit({ 'a.txt': '' });
      const pulled = await pull();
      expect([here.head(), here.status()]).toEqual([made, '## trunk']);
      expect(await undo(pulled.undo)).toBeUndefined();
      expect(here.status()).toBe('## No commits yet on trunk\n?? a.txt');
    });

    test("a submodule's files are no change in the copy", async () => {
      const inner = newRepository(shell.newFolder());
      inner.commit({ 'inner.txt': '' });
      const { here, there, push } = newPair(shell);
      here.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', inner.folder, 'lib');
      here.git('commit', '--quiet', '--message=lib');
      there.write({
        'a.txt': 'one\n',
        'lib/inner.txt': '',
        '.gitmodules': readFileSync(join(here.folder, '.gitmodules')),
      });
      await push({ withFiles: false });
      expect(there.status()).toBe('## main');
    });

    test('a tracked file that is excluded does not look deleted there', async () => {
      const files = { 'envhop.toml': '[workspace]\nexclude = ["big"]\n' };
      const { there, push } = newPair(shell, { files: { ...files, 'big/é.bin': 'x' } });
      there.write(files);
      await push({ withFiles: false });
      expect(there.status()).toBe('## main');
    });

    test('what is staged there stays staged when the branch moves', async () => {
      const { here, there, push } = newPair(shell);
      await push();
      for (const side of [here, there]) side.write({ 'staged.txt': '' });
      there.git('add', 'staged.txt');
      here.commit({ 'a.txt': 'two\n' });
      here.git('commit', '--quiet', '--amend', '--message=amended');
      expect(await push()).toEqual([]);
      expect([there.head(), there.status()]).toEqual([here.head(), '## main\nA  staged.txt']);
      here.git('reset', '--quiet', '--hard', 'HEAD~');
      expect(await push()).toEqual([]);
      expect([there.head(), there.branches()]).toEqual([here.head(), ['main']]);
    });

    test.for([
      ['main', []],
      ['detached', ['--detach']],
    ])('a commit made there on %s is kept when a push moves HEAD, and comes home later', async ([name, flags]) => {
      const { here, there, push, pull } = newPair(shell);
      await push();
      there.git('switch', '--quiet', ...flags, 'main');
      const made = there.commit({ 'b.txt': '' });
      here.commit({ 'c.txt': '' });
      const kept = `envhop/${name}-${made.slice(0, 8)}`;
      expect(await push()).toEqual([`Commits that were made in the copy are kept there on the branch ${kept}.`]);
      expect([there.head(), there.git('rev-parse', kept)]).toEqual([here.head(), made]);
      expect((await pull()).arrived).toEqual({ count: 1, branch: kept, movedLocalBranch: false });
      expect(here.git('rev-parse', kept)).toBe(made);
    });

    test('a copy that is ahead of the moved local branch stays where it is', async () => {
      const { here, there, push, pull } = newPair(shell);
      await push();
      there.commit({ 'b.txt': '' });
      await pull({ reasonToHold: () => 'held' });
      here.git('reset', '--quiet', 'envhop/main');
      const later = there.commit({ 'c.txt': '' });
      expect(await push({ withFiles: false })).toEqual([]);
      expect((await pull()).arrived).toEqual({ count: 1, branch: 'main', movedLocalBranch: true });
      expect([here.head(), there.head()]).toEqual([later, later]);
    });

    test.for([
      ['MERGE_HEAD', /A merge is in progress there\.$/],
      ['index.lock', /git failed in local: Unable to create .*index.lock': File exists\.$/],
      ['refs/heads/main.lock', /git failed in local: .*main.lock': File exists\.$/],
    ])('with %s there, HEAD and the index wait for a later push', async ([file, note]) => {
      const { here, there, push } = newPair(shell);
      await push();
      const first = there.head();
      there.write({ [`.git/${file}`]: `${first}\n` });
      here.commit({ 'b.txt': '' });
      expect(await push()).toEqual([expect.stringMatching(note)]);
      expect([there.head(), there.git('ls-files')]).toEqual([first, 'a.txt']);
      there.write({ [`.git/${file}`]: null });
      expect(await push()).toEqual([]);
      expect([there.head(), there.status()]).toEqual([here.head(), '## main']);
    });

    test('a repository that was removed there is made again', async () => {
      const { here, there, push } = newPair(shell);
      await push();
      rmSync(there.folder, { recursive: true });
      await push();
      expect([there.head(), there.status()]).toEqual([here.head(), '## main']);
    });

    test("the person's own clone is never changed, and only its new commits come home", async () => {
      const { here, there, push, pull } = newPair(shell);
      here.git('clone', '--quiet', '.', there.folder);
      there.setAuthor();
      there.git('switch', '--quiet', '--create', 'older');
      there.commit({ 'older.txt': '' });
      there.git('switch', '--quiet', 'main');
      expect(await push({ withFiles: false })).toEqual([]);
      const made = there.commit({ 'b.txt': '' });
      await pull();
      expect([here.head(), here.branches()]).toEqual([made, ['main']]);

      const snapshot = () =>
        readdirSync(join(there.folder, '.git'), { recursive: true, withFileTypes: true })
          .filter((entry) => entry.isFile())
          .map(({ parentPath, name }) => [name, readFileSync(join(parentPath, name), 'latin1')]);
      const before = snapshot();
      here.commit({ 'c.txt': '' });
      expect(await push()).toEqual([expect.stringContaining('envhop did not make')]);
      here.commit({ 'd.txt': '' });
      expect(await push()).toEqual([]);
      expect(snapshot()).toEqual(before);
    });

    test('a folder of another repository gets none of its own', async () => {
      const { there, push } = newPair(shell);
      newRepository(join(there.folder, '..')).commit({ 'a copy/a.txt': '' });
      expect(await push()).toEqual([`${BEHIND} Its folder is part of another repository there.`]);
      expect(await push()).toEqual([]);
      expect(existsSync(join(there.folder, '.git'))).toBe(false);
    });

    test("in another user's folder git's refusal is said once, until it is lifted", async (context) => {
      context.skip(process.getuid() !== 0, 'needs root');
      const { here, there, push } = newPair(shell);
      there.write({ 'a.txt': '' });
      chownSync(there.folder, 12345, 12345);
      expect(await push()).toEqual([expect.stringContaining('dubious ownership')]);
      expect(await push()).toEqual([]);
      chownSync(there.folder, 0, 0);
      expect(await push()).toEqual([]);
      expect([there.head(), there.status()]).toEqual([here.head(), '## main']);
    });

    test('a damaged .git there does not lead to the repository around it', async () => {
      const { there, push, pull } = newPair(shell);
      const outer = newRepository(join(there.folder, '..'));
      outer.commit({ 'outer.txt': '' });
      there.write({ 'a.txt': 'one\n' });
      symlinkSync(shell.newFolder(), join(there.folder, '.git'));
      expect(await push()).toEqual([expect.stringContaining('git cannot use its repository: not a git repository')]);
      outer.commit({ 'outer.txt': 'more' });
      expect(await pull()).toEqual({ notes: [] });
    });
  },
  { only: ['dash'] },
);
