// push, pull, diff and undo, as a person types them.
import { expect, test } from 'vitest';
import { folderAt } from '../../lab/folder.js';
import { BOX, IN_BOX, inContainer, needs, newContainer, onHost } from '../support/hosts.js';
import { inTerminal } from '../support/terminal.js';
import { newPerson } from '../support/world.js';

function newProject(context, files) {
  const person = newPerson(context);
  const here = folderAt(person.project);
  here.write(files);
  here.git('init', '-q', '-b', 'main');
  here.git('add', '.');
  here.git('commit', '-qm', 'Start');
  async function said(...args) {
    const { code, stdout, stderr } = await person.envhop(args, { cwd: here.at('src') });
    return [code, stdout, stderr];
  }
  const push = async (target) => JSON.parse((await said('push', target, '--json'))[1]).folder;
  return { person, here, said, push };
}

test.concurrent('a fix in a container with no git comes home, and can be taken back', async (context) => {
  needs(context, 'docker');
  const { here, said } = newProject(context, { '.gitignore': '.env\n', '.env': 'secret', 'src/sum': 'a - b\n' });
  const [code, printed] = await said('push', IN_BOX.h1);
  const [, folder] = /^Sent 2 files to ssh:h1>docker:[^:]+:(\/root\/envhop\/project-\w{8})\n$/.exec(printed) ?? [];
  expect([code, folder], printed).toEqual([0, expect.any(String)]);
  const inCopy = (command) => inContainer('h1', BOX.h1, `cd ${folder} && ${command}`);
  expect(await inCopy('ls -A')).toBe('.envhop-sync\n.gitignore\nsrc');
  expect(await said('push', IN_BOX.h1)).toEqual([0, `Nothing to send to ${IN_BOX.h1}:${folder}\n`, '']);

  await inCopy('echo "a + b" >src/sum');
  const hunk = '--- a/src/sum\n+++ b/src/sum\n@@ -1 +1 @@\n-a - b\n+a + b\n';
  expect(await said('diff')).toEqual([0, `diff --git a/src/sum b/src/sum\n${hunk}`, '']);
  const listed = (verb) => `1 file ${verb} home from ${IN_BOX.h1}\n  changed  src/sum\n`;
  expect([await said('pull', '--dry-run'), here.git('diff')]).toEqual([[0, listed('would come'), ''], '']);
  expect(await said('pull')).toEqual([0, listed('came'), '']);
  expect(here.git('diff')).toContain(hunk);
  expect([(await said('undo'))[0], here.git('status', '--short')]).toEqual([0, '']);
});

test.concurrent('conflicts and held files exit with 1 until they are settled', async (context) => {
  const { person, here, said, push } = newProject(context, { 'src/a': '0\n', 'src/b': '0\n' });
  const folder = await push('ssh:h1');
  await onHost('h1', `cd ${folder} && echo theirs | tee src/a src/b .envrc "$(printf 'e\\033]0;x\\007')"`);
  here.write({ 'src/a': 'ours\n' });
  const [code, , stderr] = await said('pull');
  expect([code, here.read()['src/b']]).toEqual([1, 'theirs\n']);
  expect(stderr).toMatch(/Conflict: src\/a: both sides changed it.*--ours PATH.*Held: \.envrc: it can make this/s);
  expect((await said('undo'))[1]).toContain('deleted  e␛]0;x␇');
  expect((await said('diff', '--conflicts'))[1]).toMatch(/^diff --git a\/src\/a .*\n-ours\n\+theirs\n$/s);
  expect((await said('push', 'ssh:h1'))[0]).toBe(1);
  expect(await said('pull', '--ours', 'b')).toEqual([1, '', expect.stringContaining('src/b has no conflict')]);
  expect(await said('pull', '--ours', 'a')).toEqual([1, expect.any(String), expect.not.stringContaining('Conflict')]);
  expect(await onHost('h1', `cat ${folder}/src/a`)).toBe('ours');
  const fromAgent = await person.envhop(['pull', '--force'], { env: { ENVHOP_AGENT: '/nonexistent' } });
  expect([fromAgent.code, fromAgent.stderr]).toEqual([1, expect.stringContaining('Only the person can use')]);

  needs(context, 'tmux');
  // The login takes long enough for a progress bar, which must be gone before anything else is printed.
  await inTerminal(person, 'envhop diff').sees(/^diff --git a\/\.envrc/);
  const terminal = inTerminal(person, 'envhop pull');
  await terminal.answer(/Held: \.envrc.*\nLet these come home\? \[y\/N\]/, 'y');
  await terminal.sees(/1 file came home from ssh:h1\n {2}added {4}\.envrc\nexited with 0/);
});

test.concurrent('the copy is under /tmp where the home folder is read-only, which BusyBox does not see', async (context) => {
  needs(context, 'docker');
  const name = await newContainer('h1', '--read-only --tmpfs /tmp', context);
  const { said } = newProject(context, { 'src/a': 'a' });
  const sent = expect.stringMatching(/^Sent 1 file to .*:\/tmp\/envhop-copies-0\/project-/);
  expect(await said('push', `ssh:h1>docker:${name}`)).toEqual([0, sent, '']);
});

test.concurrent('it says what is missing, and never takes a home folder', async (context) => {
  const { person, said, push } = newProject(context, { 'src/a': 'a' });
  expect(await said('pull')).toEqual([1, '', expect.stringContaining('has no copy yet')]);
  expect(await said('undo')).toEqual([1, '', expect.stringContaining('no pull to undo')]);
  const inHome = await person.envhop(['push', 'ssh:h1'], { cwd: person.home });
  expect([inHome.code, inHome.stderr]).toEqual([1, expect.stringContaining('is your home folder')]);
  expect(await said('push', 'ssh:h1:/')).toEqual([1, '', expect.stringContaining('holds everything')]);
  const [code, printed] = await said('push', 'ssh:h1', '--dry-run');
  const [, planned] = /^Would send 1 file to ssh:h1:(.*)\n {2}added {4}src\/a\n$/.exec(printed) ?? [];
  expect([code, await onHost('h1', `test -e ${planned} || echo absent`)]).toEqual([0, 'absent']);
  const folders = [await push('ssh:h1'), await push('ssh:h2')];
  const list = `several copies. Name one:\n  ssh:h2:${folders[1]}\n  ssh:h1:${planned}\n`;
  expect(await said('pull')).toEqual([2, '', expect.stringContaining(list)]);
});
