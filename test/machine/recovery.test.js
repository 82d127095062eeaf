// The shell that makes a change is killed at each program that it starts, as a container's restart would kill it.
// BusyBox's shell can start its own programs without PATH, so test/tools/restart.test.js has its turn.
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { LOCAL } from '../../src/hops/target.ts';
import { copy } from '../../src/machine/copy.ts';
import { Reconnector } from '../../src/machine/reconnector.ts';
import { describeShells } from '../support/shells.js';
import { change, filledFolder, intercept } from './file-support.js';

const PROGRAMS = ['cat', 'chmod', 'cp', 'dd', 'ln', 'mkdir', 'mv', 'rm', 'tar'];
const CONTENTS = `find . -path ./src -prune -o -type f -exec grep -H '' {} + | sort; find . -name '.envhop*'`;

describeShells(declare, { except: ['busybox'] });

function declare(shell) {
  /** Returns a function that runs `work`, kills its shell at the nth program, and says whether that came. */
  function newKiller(programs = PROGRAMS) {
    const [counter, journals] = [`${shell.tmp}/countdown`, `${shell.env.ENVHOP_HOME}/journal`];
    intercept(
      shell,
      programs,
      `for journal in ${journals}/.envhop-journal1.*; do
        [ -e "$journal" ] && [ -e ${counter} ] && read -r left <${counter} || break
        echo $((left - 1)) >${counter}
        owner=\${journal##*journal1.}
        [ "$left" != 1 ] || { kill -KILL "\${owner%%.*}"; exit 1; }
      done`,
    );
    return async (nth, work) => {
      writeFileSync(counter, `${nth}\n`);
      const failed = await work().then(
        () => false,
        () => true,
      );
      const killed = Number(readFileSync(counter)) <= 0;
      rmSync(counter);
      expect(failed).toBe(killed);
      return killed;
    };
  }

  async function visit(work = (machine) => machine.takeRecoveryNotes()) {
    const machines = shell.newMachines();
    return work(machines.to(LOCAL)).finally(() => machines.close());
  }

  /** Every moment under dash, and a sample under the others. */
  async function killEverywhere(script, work) {
    const kill = newKiller();
    const done = filledFolder(shell, script);
    const states = { undone: done.sh(CONTENTS) };
    await work(done);
    states.finished = done.sh(CONTENTS);
    const seen = new Set();
    for (let nth = 1; ; nth += shell.name === 'dash' ? 1 : 4) {
      const folder = filledFolder(shell, script);
      if (!(await kill(nth, () => work(folder)))) break;
      const notes = await visit();
      expect(notes).toEqual([expect.stringMatching(/^An interrupted change to .* been (finished|undone)\.$/)]);
      const [outcome] = /\w+(?=\.$)/.exec(notes[0]);
      expect(folder.sh(CONTENTS), `program ${nth}`).toBe(states[outcome]);
      expect(readdirSync(`${shell.env.ENVHOP_HOME}/journal`)).toEqual([]);
      seen.add(outcome);
    }
    expect([...seen]).toEqual(['undone', 'finished']);
  }

  test('a patch is finished or undone at the next visit, which says so', () =>
    killEverywhere(
      'mkdir d; for name in a gone "d/two\nlines"; do echo old >"$name"; done; echo old and long >b; ln b d/b2',
      ({ at }) =>
        change(shell.machine, {
          [at('a')]: () => 'new',
          [at('b')]: () => 'new',
          [at('gone')]: null,
          [at('gone/in')]: 'new',
          [at('d/two\nlines')]: 'new',
        }),
    ));

  test('and so is a copy into a folder', () =>
    killEverywhere(
      'mkdir -p src/d src/new to/d; for name in a b d/c; do echo new >src/$name; echo old >to/$name; done; echo new >src/new/e; ln to/b b2',
      ({ here }) => copy(here('src/.'), here('to')),
    ));

  test('an overwrite in place that was torn is finished, unless the file has been changed since', async () => {
    const kill = newKiller(['dd']);
    for (const [found, note, result] of [
      ['newest text, and more', /finished/, 'newer'],
      ['by hand', /changed since/, 'by hand'],
    ]) {
      const { at } = filledFolder(shell, 'printf "oldest text, and more" >f; ln f g');
      await kill(1, () => change(shell.machine, { [at('f')]: 'newer' }));
      writeFileSync(at('f'), found);
      expect((await visit()).at(-1)).toMatch(note);
      expect(readFileSync(at('g'), 'utf8')).toBe(result);
    }
  });

  test('what was changed after the interruption stays, and is named', async () => {
    const kill = newKiller(['mv', 'perl']);
    const { at, sh } = filledFolder(shell, 'for name in a read written removed z; do echo old >$name; done');
    const next = () => 'new\n';
    const files = { a: next, read: next, written: 'new\n', removed: null, made: 'new\n', z: next };
    await kill(1, () =>
      change(shell.machine, Object.fromEntries(Object.entries(files).map(([name, how]) => [at(name), how]))),
    );
    const mine = ['removed', 'read', 'written', 'made'];
    for (const name of mine) {
      writeFileSync(at(name), 'mine\n');
      utimesSync(at(name), new Date(), new Date(Date.now() + 5000));
    }
    expect((await visit()).slice(1)).toEqual(
      mine.map((name) => `${at(name)} has changed since, and was left as it is.`),
    );
    expect(sh('cat a z; cat made read removed written | uniq; ls -A | grep -c .')).toBe('new\nnew\nmine\n6\n');
  });

  test('a change of many files is finished too', async () => {
    const kill = newKiller(['mv']);
    const { at, sh } = filledFolder(shell, 'for name in a b c d e; do printf old >$name; done');
    // Where there is perl, it replaces all five before the first `mv`.
    const files = Object.fromEntries([...'abcdef'].map((name) => [at(name), 'new']));
    await kill(1, () => change(shell.machine, files));
    expect(await visit()).toEqual([`An interrupted change to ${at('a')} and 5 more has now been finished.`]);
    expect(sh('cat *; ls -A | xargs')).toBe(`${'new'.repeat(6)}a b c d e f\n`);
  });

  test('an open link recovers before its next change, and leftovers can be listed first', async () => {
    const kill = newKiller(['mv']);
    const { at, sh } = filledFolder(shell, 'echo old >a; echo old >b');
    const interrupt = () =>
      kill(2, () => change(shell.machine, { [at('a')]: (old) => `${old}1`, [at('b')]: (old) => `${old}1` }));
    await interrupt();
    await change(shell.machine, { [at('b')]: (old) => `${old}2` });
    expect(await shell.machine.takeRecoveryNotes()).toEqual([
      `An interrupted change to ${at('a')} and 1 more has now been finished.`,
    ]);
    expect(sh('cat b')).toBe('old\n12');

    await interrupt();
    const listed = await visit((machine) => machine.findInterruptedChanges({ recover: false }));
    expect(listed.map(({ path, state }) => `${state} ${existsSync(path)}`)).toEqual(Array(4).fill('unused true'));
    const removed = await visit((machine) => machine.findInterruptedChanges({ recover: true }));
    expect(removed).toEqual(listed.map((leftover) => ({ ...leftover, state: 'removed' })));
    expect(sh('cat b; ls -A')).toBe('old\n121a\nb\n');
  });

  test('a link that comes back recovers before anything uses it', async ({ onTestFinished }) => {
    const kill = newKiller(['mv']);
    const { at, sh } = filledFolder(shell, 'echo old >a; echo old >b');
    const machines = shell.newMachines();
    const machine = machines.to(LOCAL);
    const reconnector = new Reconnector(machines, machine, (await machine.open()).identity);
    onTestFinished(() => reconnector.stop());
    await kill(2, () => change(machine, { [at('a')]: 'new', [at('b')]: 'new' }));
    expect(sh('cat a b')).toBe('newold\n');
    await Promise.all([once(reconnector, 'change'), machine.close()]);
    await reconnector.machine();
    expect([reconnector.outage, sh('cat a b; ls -A')]).toEqual([undefined, 'newnewa\nb\n']);
  });

  test('a change that is still running is left alone', async () => {
    const { at, sh } = filledFolder(shell, 'echo old >a');
    intercept(shell, ['mv'], `: >${at('waits')}; until [ -e ${at('go')} ]; do sleep 0.02; done`);
    const changing = change(shell.machine, { [at('a')]: 'new' });
    await expect.poll(() => existsSync(at('waits'))).toBe(true);
    expect(await visit()).toEqual([]);
    sh(': >go');
    await changing;
    expect(sh('cat a')).toBe('new');
  });
}
