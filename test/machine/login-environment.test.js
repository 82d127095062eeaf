import { spawnSync } from 'node:child_process';
import { appendFileSync, existsSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { newAccount } from '../support/account.js';
import { needs } from '../support/hosts.js';

const INTERACTIVE_ONLY = 'case $- in *i*) ;; *) return ;; esac\n';
const MODULES = '/usr/share/modules/init';
const EXTRA_BASHES = process.env.ENVHOP_TEST_SHELLS?.split(':').filter((path) => path.endsWith('/bash')) ?? [];

/** The same things in each shell's words: a variable of the login's, and the rest for interactive shells alone. */
const POSIX_RC = `echo noise; echo noise >&2; echo ran >>~/runs
PATH=~/tools:$PATH
plain="it's here"
umask 027
greet() { echo "hello $1 $(cat)"; return 3; }
enter-env() { export ENTERED="$1"; unset LEFT; cd ~/tools; }
alias shout='echo loud' rm='rm -i'
`;
const FILES = {
  bash: {
    '.bash_profile': 'export FROM_LOGIN=yes LEFT=1; . ~/.bashrc',
    '.bashrc': INTERACTIVE_ONLY + POSIX_RC,
  },
  zsh: { '.zprofile': 'export FROM_LOGIN=yes LEFT=1', '.zshrc': `[[ $TERM = dumb ]] && return\n${POSIX_RC}` },
  fish: {
    '.config/fish/functions/greet.fish':
      'function greet; cat | read -l rest; echo "hello $argv[1] $rest"; return 3; end',
    '.config/fish/config.fish': `status is-login; and set -gx FROM_LOGIN yes; and set -gx LEFT 1
      if status is-interactive
        echo noise; echo noise >&2; echo ran >>~/runs
        set -gx PATH ~/tools $PATH
        set -g plain "it's here"
        umask 027
        function enter-env; set -gx ENTERED $argv[1]; set -e LEFT; cd ~/tools; end
        alias shout 'echo loud'; alias rm 'rm -i'
      end`,
  },
};
const TOOL = { 'tools/tool': '#!/bin/sh\necho tool works' };

describe.for(['bash', 'zsh', 'fish', ...EXTRA_BASHES])('an account whose shell is %s', (shell) => {
  const name = shell.split('/').at(-1);

  test('gives commands its variables, functions and aliases, from one run of its files', async (context) => {
    needs(context, shell);
    const { home, output, login } = newAccount(shell, { ...FILES[name], ...TOOL });
    expect(await output('tool; echo "$FROM_LOGIN|$plain|$(umask)"; shout it')).toBe(
      "tool works\nyes|it's here|0027\nloud it\n",
    );
    expect(await output(`echo there | greet "a 'b"; echo $?`)).toBe("hello a 'b there\n3\n");
    expect(await output('enter-env "x y"; sh -c \'echo "$ENTERED|${LEFT-gone}|$PWD"\'')).toBe(
      `x y|gone|${home}/tools\n`,
    );
    expect(
      await output('touch f; rm f; ls f 2>/dev/null; env | grep -E "^(BASH_ENV|HISTFILE|ENVHOP_(LOGIN|DEF|BASH))"'),
    ).toBe('');
    expect(await output(['tool'])).toBe('tool works\n');
    expect([readFileSync(join(home, 'runs'), 'utf8'), (await login()).problem]).toEqual(['ran\n', undefined]);
    expect(['.bash_history', '.zsh_history'].filter((file) => existsSync(join(home, file)))).toEqual([]);
  });

  test('gives commands Environment Modules', async (context) => {
    needs(context, shell);
    needs(context, MODULES);
    const rc = Object.keys(FILES[name]).at(-1);
    const { output } = newAccount(shell, {
      [rc]: `source ${MODULES}/${name}\nmodule use ~/modules`,
      'modules/thing/1.0': '#%Module\nprepend-path PATH $env(HOME)/tools\nsetenv THING one',
      ...TOOL,
    });
    const command =
      'module load thing && tool && echo $THING; module unload thing; command -v tool; echo ${THING-none}';
    expect(await output(command)).toBe('tool works\none\nnone\n');
    expect(await output('module load missing 2>/dev/null; echo $?')).toBe('1\n');
  });

  if (name === 'bash') return;
  test('is followed when .bashrc starts it', async (context) => {
    needs(context, shell);
    const { output } = newAccount('bash', { ...FILES[name], ...TOOL, '.bashrc': `export OUTER=1; exec ${shell}` });
    expect(await output('tool; shout $OUTER')).toBe('tool works\nloud 1\n');
  });
});

test('a script that a job runs gets the functions that bash exports', async () => {
  const { output } = newAccount('bash', { '.bashrc': 'handed() { echo "on $1"; }; export -f handed' });
  expect(await output(['bash', '--norc', '-c', 'handed down'])).toBe('on down\n');
});

test.for(['bash', ...EXTRA_BASHES])('many functions are read only when called, in %s', async (shell) => {
  const many = Array.from({ length: 200 }, (_, n) => `f${n}() { case $1 in +(y) | 12) say ${n} "$@" ;; esac; }`);
  const bashrc = `shopt -s extglob\nalias echo='echo once'\nsay() { echo "$@"; }\n${many.join('\n')}\nshopt -u extglob`;
  const { output } = newAccount(shell, { '.bashrc': bashrc });
  expect(await output('declare -f f7 | grep -c say; f7 12 "a b"; f7 x; shopt -q extglob || printf off')).toBe(
    '0\nonce 7 12 a b\noff',
  );
});

test('files that read an answer, are strict, or start tmux give their environment all the same', async () => {
  const { output, login } = newAccount('bash', {
    '.bashrc': `set -eu -o noclobber\nread -r answer\n[ -n "\${TMUX-}" ] || exec tmux-or-the-like\nexport AFTER=yes`,
    'tmux-or-the-like': '',
  });
  expect(await output('echo >f; echo >f; echo "$AFTER ${TMUX-none} $NOT_SET"')).toBe('yes none \n');
  expect((await login()).problem).toBeUndefined();
});

test('where interactive files never come back, commands get the login files, and that is said', async () => {
  const { output, login } = newAccount('bash', { '.profile': 'export EARLY=yes', '.bashrc': 'exec false' });
  expect(await output('echo $EARLY')).toBe('yes\n');
  expect((await login()).problem).toMatch(/start another program.*only what the login files set up/);
  const bare = newAccount('bash', { '.profile': 'export EARLY=yes; exit' });
  expect(await bare.output('echo "[$EARLY]"')).toBe('[]\n');
  expect((await bare.login()).problem).toMatch(/lack all that they set up/);
});

test('files that change are read again, but not for ever if their time lies ahead', async () => {
  const { home, output } = newAccount('bash', { '.bashrc': 'echo ran >>~/runs\n' });
  expect(await output('echo "[$LATER]"')).toBe('[]\n');
  appendFileSync(join(home, '.bashrc'), 'export LATER=yes\n');
  const tomorrow = Date.now() / 1000 + 86_400;
  utimesSync(join(home, '.bashrc'), tomorrow, tomorrow);
  expect(await Promise.all([1, 2, 3].map(() => output('echo "[$LATER]"')))).toEqual(Array(3).fill('[yes]\n'));
  expect(await output('cat runs')).toBe('ran\nran\n');
});

test("the caller's variables and policy win, and so does what a terminal had when it started envhop", async () => {
  const files = { '.bashrc': 'export MINE=rc SECRET=rc CHOSEN=rc; PATH=~/tools:/usr/bin:/bin; PAGER=less' };
  const { home, output } = newAccount('bash', files, { TERM: 'xterm', CHOSEN: 'activated' });
  const spec = { env: { MINE: 'given', PAGER: 'cat' }, inherits: (name) => name !== 'SECRET' };
  expect(await output('echo "$MINE $PAGER ${SECRET-none} $CHOSEN ${PATH##*:}"', spec)).toBe(
    `given cat none activated ${home}/tools\n`,
  );
});

test('a command that is no job gets the same, or else runs as it was asked for', async () => {
  const { home, login } = newAccount('bash', {
    '.profile': 'export P=login',
    '.bashrc': `${POSIX_RC}export A=rc B=rc`,
  });
  const { wrap } = await login();
  const env = { A: 'secret' };
  const argv = ['/bin/bash', '-lc', `echo "$P $A \${B-none} \${PATH%%:*}"; type -t greet #${'x'.repeat(110_000)}`];
  const [program, ...args] = wrap({ argv, env, unset: ['B'] });
  const run = () => spawnSync(program, args, { env: { ...process.env, ...env, PATH: `/first:${process.env.PATH}` } });
  expect(args.join(' ')).not.toContain('secret');
  expect(`${run().stdout}${readFileSync(join(home, 'runs'))}`).toBe('login secret none /first\nfunction\nran\n');
  rmSync(
    join(
      args.find((arg) => /^\/.*\/login\.\w+$/.test(arg)),
      'variables',
    ),
  );
  expect(`${run().stdout}`).toMatch(/^login secret none \S+\n$/);
});

test('with no terminal, an editor fails at once and says why, unless it needs no person', async () => {
  const { home, run } = newAccount('bash', { '.bashrc': 'export EDITOR=vim VISUAL=nano' });
  writeFileSync(join(home, '.gitconfig'), '[user]\nname = A\nemail = a@example.com\n[core]\neditor = vim\n');
  await run('git init -q . && git commit -q --allow-empty -m first');
  const amend = 'commit -q --amend --allow-empty';
  for (const command of [`git ${amend}`, `EDITOR=vim git ${amend}`, '$EDITOR file']) {
    expect(await run(command)).toEqual({ exit: 1, output: expect.stringMatching(/^envhop: nobody is at a terminal/) });
  }
  for (const command of [`GIT_EDITOR=true git`, 'git -c core.editor=true', 'EDITOR=: git']) {
    expect(await run(`${command} ${amend}`)).toEqual({ exit: 0, output: '' });
  }
  expect((await run('echo $EDITOR', { terminal: true })).output).toBe('vim\r\n');
});
