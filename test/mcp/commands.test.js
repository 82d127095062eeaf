import { describe, expect, test } from 'vitest';
import { newHostAccount } from '../support/host-account.js';
import { IN_BOX, inContainer, needs, newContainer, onHost, unique } from '../support/hosts.js';
import { newMarker, removeWhileInUse } from '../support/jobs.js';
import { bodyOf, mcpIn, newMcp, sessionOf } from '../support/mcp.js';
import { ALLOW_ALL } from '../support/world.js';

/** BusyBox's `ps` takes -A and ignores it. */
const ALIVE = (marker) => `ps -A -o args | grep -c '^sleep ${marker}$'`;

describe.for([
  ['a host', 'ssh:h1'],
  ['a busybox container', IN_BOX.h1],
])('in %s', ([, target]) => {
  const open = (context) => {
    if (target !== 'ssh:h1') needs(context, 'docker');
    return mcpIn(target);
  };

  test('exit codes, signals, both streams and awkward text come back true', async (context) => {
    const mcp = await open(context);
    expect(await mcp.run('echo a; echo b >&2')).toBe(`[${target}] exit 0\na\nb\n`);
    expect(await mcp.run('exit 3')).toBe(`[${target}] exit 3`);
    expect(await mcp.run('kill -9 $$')).toBe(`[${target}] exit 137`);
    expect(await mcp.run('kill -TERM 0; sleep 5')).toMatch(/\] exit 143/);
    expect(await mcp.run('kill -KILL 0', { yield_time_ms: 20_000 })).toBe(`[${target}] exit 137`);
    expect(await mcp.run('no-such-program')).toMatch(/exit 127\n.*not found/);
    expect(await mcp.run('cat')).toBe(`[${target}] exit 0`);
    expect(await mcp.output("cat <<'E'\n' $x `y` \\\\ !z 日本\nE\n# a comment")).toBe("' $x `y` \\\\ !z 日本");
    expect(await mcp.output(`echo ${'é'.repeat(150_000)} | wc -c | tr -d ' '`)).toBe('300001');
    expect(await mcp.output(String.raw`printf '\033[2J\033]0;x\007a\rb\010'`)).toBe('a\nb␈');
    expect(await mcp.output(String.raw`printf ' a\\\000b\n\n\377c'`)).toBe(' a\\␀b\n\n\ufffdc');
    expect(await mcp.output('mkdir "a b"; pwd')).toBe(mcp.cwd);
    expect(await mcp.output('pwd', { workdir: 'a b' })).toBe(`${mcp.cwd}/a b`);
    expect(await mcp.fails('exec_command', { cmd: 'pwd', workdir: 'gone' })).toMatch(/Nothing ran.*no folder/);
    expect(await mcp.fails('exec_command', { cmd: 'a\0b' })).toMatch(/NUL/);
  });

  test('a long command returns a session, and a background child does not hold a result up', async (context) => {
    const mcp = await open(context);
    let latest = await mcp.run('echo one; until [ -e go ]; do sleep 0.05; done; echo two; exit 4', {
      yield_time_ms: 100,
    });
    const session_id = sessionOf(latest);
    while (!latest.includes('one')) latest = await mcp.ok('write_stdin', { session_id, yield_time_ms: 100 });
    expect(latest).toMatch(/^\[.*\] running, session_id \d+\none\n$/);
    expect(await mcp.ok('env_status')).toContain(`session_id ${session_id}, echo one`);
    expect(await mcp.fails('write_stdin', { session_id, chars: 'x' })).toMatch(/no terminal/);
    expect(await mcp.run('touch go; sleep 600 & echo started')).toBe(`[${target}] exit 0\nstarted\n`);
    expect(await mcp.ok('write_stdin', { session_id: `${session_id}`, yield_time_ms: 60_000 })).toBe(
      `[${target}] exit 4\ntwo\n`,
    );
    expect(await mcp.fails('write_stdin', { session_id })).toMatch(/no session/);

    const sleeper = sessionOf(await mcp.run('sleep 600', { yield_time_ms: 300 }));
    await mcp.typeUntil(sleeper, '\x03', /exit (130|143)/);
  });

  test('a terminal is real: a shell, its size, Ctrl-C and its exit code', async (context) => {
    const mcp = await open(context);
    const session = sessionOf(await mcp.run('PS1=@ sh -i', { tty: true, yield_time_ms: 100 }));
    await mcp.typeUntil(session, 'tty; stty size; pwd\n', new RegExp(`/dev/(pts|ttys).*24 80.*${mcp.cwd}`, 's'));
    await mcp.typeUntil(session, 'sh -c "echo w$((1+1)); exec sleep 600"\n', /w2/);
    await mcp.typeUntil(session, '\x03', /@/);
    await mcp.typeUntil(session, 'echo "status $?"\n', /status 130/);
    await mcp.typeUntil(session, 'exit 7\n', /\] exit 7/);
    const sleeper = sessionOf(await mcp.run('sleep 0.3; echo ready; sleep 600', { tty: true, yield_time_ms: 0 }));
    await mcp.typeUntil(sleeper, '', /ready/);
    await mcp.typeUntil(sleeper, '\x03', /\] exit 130/);
    expect(await mcp.run('printf quick; exit 5', { tty: true })).toBe(`[${target}] exit 5\nquick`);
  });

  test('sixty commands at once each get their own output', async (context) => {
    const mcp = await open(context);
    const numbers = Array.from({ length: 60 }, (_, index) => index);
    const meet = 'until [ -e all ]; do set -- at.*; [ $# = 60 ] && touch all; sleep 0.3; done';
    const results = await Promise.all(numbers.map((n) => mcp.run(`touch at.${n}; ${meet}; echo n${n}; exit ${n}`)));
    expect(results).toEqual(numbers.map((n) => `[${target}] exit ${n}\nn${n}\n`));
  });

  test('long output keeps its head and tail, whole characters, and a way to the rest', async (context) => {
    const mcp = await open(context);
    const text = await mcp.run('seq 200000');
    expect(text.length).toBeLessThan(40_000);
    const [, head, left, file, tail] = /^.*\n([\s\S]*)\[(\d+) bytes left out.* on (\S+) in .*\]\n([\s\S]*)$/.exec(text);
    expect([head.slice(0, 4), tail.slice(-14)]).toEqual(['1\n2\n', '199999\n200000\n']);
    expect(head.length + Number(left) + tail.length).toBe(1_288_895);
    expect(bodyOf(await mcp.ok('read_file', { path: file, offset: 100_000, limit: 1 }))).toMatch(/^100000\n/);
    const wide = await mcp.run('printf x; yes 日本語 | head -n 2500000 | tr -d "\\n"; printf end');
    expect(wide).toMatch(/^.*\nx[日本語]+\n\[\d+ bytes left out.*first 8 MB.*\]\n[日本語]+end$/);
  });

  test.for([false, true])('cancel ends the whole tree and no other command (terminal: %s)', async (tty, context) => {
    const mcp = await open(context);
    const [marker, other] = [newMarker(), newMarker()];
    await mcp.run(`sleep ${other}`, { yield_time_ms: 0 });
    const stop = new AbortController();
    const tree = `m=${marker.slice(0, 3)}; m=\${m}${marker.slice(3)}; $(command -v setsid) sleep $m & (trap '' TERM HUP; sleep $m) & sleep $m; touch late`;
    const running = mcp.run(tree, { tty }, { signal: stop.signal }).catch(() => 'cancelled');
    await expect.poll(() => mcp.output(ALIVE(marker))).toBe('3');
    stop.abort();
    expect(await running).toBe('cancelled');
    await expect.poll(() => mcp.output(ALIVE(marker))).toBe('0');
    expect(await mcp.output(`ls; ${ALIVE(other)}`)).toBe('1');
  });

  test('commands end with their conversation, unless they are detached or ignore a hang-up', async (context) => {
    const mcp = await open(context);
    const [plain, behind, onTerminal, detached, nohup] = Array.from({ length: 5 }, newMarker);
    await mcp.run(`exec sleep ${plain}`, { yield_time_ms: 0 });
    await mcp.run(`exec sleep ${onTerminal}`, { yield_time_ms: 0, tty: true });
    await mcp.run(`exec sleep ${detached}`, { yield_time_ms: 0, detach: true });
    await mcp.run(`sleep ${behind} & (trap '' HUP; exec sleep ${nohup}) >/dev/null 2>&1 &`);
    const later = await mcpIn(target);
    const census = () => later.output([plain, behind, onTerminal, detached, nohup].map(ALIVE).join('; '));
    await expect.poll(census).toBe('1\n1\n1\n1\n1');
    await mcp.close();
    await expect.poll(census).toBe('0\n0\n0\n1\n1');
  });
});

test('it works in a read-only container for a uid with no account, and leaves nothing there', async (context) => {
  needs(context, 'docker');
  const name = await newContainer('h1', '--read-only --user 4321');
  const mcp = await newMcp();
  expect(await mcp.ok('env_switch', { target: 'docker', host: 'h1', container: name })).toMatch(/user 4321/);
  expect(await mcp.output('id -u')).toBe('4321');
  expect(await mcp.output('[ -t 0 ] && echo terminal', { tty: true })).toBe('terminal');
  expect(await mcp.ok('read_file', { path: '/etc/passwd' })).toContain('root:x');
  expect(await mcp.fails('write_file', { path: '/etc/new', content: 'x' })).toMatch(/Read-only/);
  await mcp.close();
  await expect.poll(() => onHost('h1', `docker exec ${name} ls /dev/shm`)).toBe('');
  expect(await onHost('h1', `docker exec ${name} ps -o args | sed 1d`)).toMatch(/^sleep 3600\n(ps -o args)$/);
});

test('commands get the login environment, --target-env, and nothing local', async (context) => {
  needs(context, 'root');
  const word = unique('w');
  const { id } = await newHostAccount('bash', {
    '.profile': `echo noise; echo noise >&2; export FROM_PROFILE=${word}`,
  });
  const mcp = await newMcp({
    flags: ['--target', id, '--target-env', 'GIVEN=a b', '--target-cwd', '/usr'],
  });
  expect(await mcp.run('echo "$FROM_PROFILE|$GIVEN|$ENVHOP_HOME|$PWD"')).toBe(`[${id}] exit 0\n${word}|a b||/usr\n`);
});

test('a local command needs a grant, and its own envhop cannot grant', async () => {
  expect(await (await newMcp()).fails('exec_command', { cmd: 'true' })).toMatch(/^\[local\] .*envhop allow 'local'/);
  const mcp = await newMcp({ flags: [...ALLOW_ALL, '--allow', 'local'] });
  expect(await mcp.output('pwd')).toBe(mcp.person.project);
  expect(await mcp.run(`"${process.execPath}" "${process.cwd()}/dist/envhop.cjs" allow 'ssh:*'`)).toMatch(
    /exit 1\n.*Only the person/,
  );
});

test('a wait reports progress, and a raw ssh that has not failed gets one hint', async () => {
  const mcp = await mcpIn('ssh:h1');
  const notes = [];
  const waiting = mcp.run(
    'until [ -e go ]; do sleep 0.1; done',
    {},
    { onprogress: ({ message }) => notes.push(message) },
  );
  await expect.poll(() => notes[0]).toBe('[ssh:h1] exec_command');
  await mcp.run('touch go');
  await waiting;
  expect(await mcp.run('false && ssh h2 uptime')).toBe('[ssh:h1] exit 1');
  expect(await mcp.run('true || ssh h2 uptime')).toContain('env_switch({"target":"ssh:h1>ssh:h2"})');
  expect(await mcp.run('true || ssh h2 uptime')).toBe('[ssh:h1] exit 0');
});

test('a cancel spares a detached command, and a command that ignores Ctrl-C yields to the third', async () => {
  const mcp = await mcpIn('ssh:h1');
  const marker = newMarker();
  const stop = new AbortController();
  const running = mcp.run(`trap '' INT TERM; sleep ${marker}`, { detach: true }, { signal: stop.signal });
  await expect.poll(() => mcp.output(ALIVE(marker))).toBe('1');
  stop.abort();
  await expect(running).rejects.toThrow();
  const session_id = sessionOf(await mcp.ok('env_status'));
  const interrupt = () => mcp.ok('write_stdin', { session_id, chars: '\x03' });
  expect([await interrupt(), await interrupt()]).toEqual([
    `[ssh:h1] running, session_id ${session_id}`,
    `[ssh:h1] running, session_id ${session_id}\n[One more Ctrl-C ends it by force.]`,
  ]);
  await mcp.typeUntil(session_id, '\x03', /exit 137/);
});

test('a progress bar shows its last state and the real lines, and a password prompt is named', async () => {
  const mcp = await mcpIn('ssh:h1');
  const bar = (count) => `seq ${count} | awk '{ printf "\\rfetching %d of ${count} %30s", $1, "" }
    $1 == ${count / 2} { print "\\nwarning: slow" }'; echo`;
  for (const count of [900, 9000]) {
    const lines = (await mcp.output(bar(count))).split('\n').map((line) => line.trim());
    expect(lines).toEqual([`fetching ${count / 2} of ${count}`, 'warning: slow', `fetching ${count} of ${count}`]);
  }
  const session = sessionOf(
    await mcp.run("sleep 0.3; printf 'Password for a: '; read x", { tty: true, yield_time_ms: 0 }),
  );
  await mcp.typeUntil(session, '', /It waits for a secret/);
});

test('a container has what its .bashrc sets up, and keeps the PATH of its image', async (context) => {
  needs(context, 'docker');
  const name = await newContainer('h1', '--env PATH=/image:/bin --env ENV=/rc');
  await inContainer('h1', name, 'echo "PATH=/usr/bin:/bin" >/etc/profile; echo "PATH=/rc-bin:\\$PATH" >/rc');
  const mcp = await mcpIn(`ssh:h1>docker:${name}`);
  expect(await mcp.output('echo $PATH')).toBe('/rc-bin:/usr/bin:/image:/bin');
  const emptying = `echo before; ${removeWhileInUse('/tmp/envhop*')}; echo after; exit 3`;
  expect(await mcp.run(emptying)).toMatch(/\] exit 3\nbefore\nafter\n$/);
  expect(await mcp.output('echo $PATH')).toBe('/rc-bin:/usr/bin:/image:/bin');
});

test('a job finishes whole though its container could start no process for a while', async (context) => {
  needs(context, 'docker');
  const name = await newContainer('h1');
  const mcp = await mcpIn(`ssh:h1>docker:${name}`);
  // The command itself forks only before the limit is set.
  const cmd = `mkfifo go; awk 'BEGIN { getline <"go"; for (n = 1; n <= 400; n++) { print n; fflush(); for (i = 0; i < 20000; i++); } }'`;
  const session_id = sessionOf(await mcp.run(cmd, { yield_time_ms: 200 }));
  const release = `docker exec ${name} sh -c 'exec 3>${mcp.cwd}/go; echo open; read -t 2 x <>${mcp.cwd}/../idle; echo >&3'`;
  await inContainer('h1', name, `mkfifo ${mcp.cwd}/../idle`);
  const waiting = mcp.ok('write_stdin', { session_id, yield_time_ms: 50_000 });
  const limit = (count) => `docker update --pids-limit ${count} ${name}`;
  await onHost('h1', `${release} | { read -r _; ${limit(1)}; cat; }; sleep 2; ${limit(1000)}`);
  const numbers = Array.from({ length: 400 }, (_, index) => `${index + 1}\n`).join('');
  expect(await waiting).toBe(`[ssh:h1>docker:${name}] exit 0\n${numbers}`);
  expect(await mcp.output('echo next')).toBe('next');
});
