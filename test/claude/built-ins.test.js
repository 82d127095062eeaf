// Claude Code's own tools in a target.
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { toolUse } from '../../lab/claude-agent.js';
import { freePort } from '../forward/support.js';
import { newClaudeWorld } from '../support/claude-world.js';
import { newFolder, onHost, WHERE } from '../support/hosts.js';
import { writeSettings } from '../support/settings.js';
import { ALLOW_ALL } from '../support/world.js';
import { SHADOW, startIn } from './support.js';

const FREE = [...ALLOW_ALL, '--permission-mode=acceptEdits', '--allowedTools=Bash,Glob,Grep'];

const hook = (matcher, command) => [{ matcher, hooks: [{ type: 'command', command }] }];

test('Bash runs there, with a lasting cd, background tasks and time-outs, and hooks run here', async () => {
  const world = await newClaudeWorld({ settings: { hooks: { PreToolUse: hook('Bash', `${WHERE} >hooked`) } } });
  const cwd = await newFolder('h1');
  await onHost('h1', `cd ${cwd} && mkdir 'a b' && echo 'Use tabs there.' >CLAUDE.md`);
  const prefix = join(world.home, 'own-prefix');
  writeFileSync(prefix, '#!/bin/sh\nOWN=prefix exec bash -c "$1"\n', { mode: 0o755 });
  const script = async (agent) => {
    expect(await agent.bash(`${WHERE} $OWN`)).toBe('at:local prefix');
    // The hook would not see this one.
    expect(await agent.switch('ssh:h1', { cwd, cmd: WHERE })).toMatch(/Switched.*\nThe command has not run: .*hooks/s);
    expect(agent.told).toContain('Use tabs there.');
    expect(await agent.bash(`${WHERE} $OWN; pwd`)).toBe(`at:h1\n${cwd}`);
    for (const text of [`it's "$a" \`b\` !c \\`, 'é\n\n* && pwd -P >| x'])
      expect(await agent.bash(`cat <<'END'\n${text}\nEND`)).toBe(text);
    expect(await agent.bash('echo out; echo err >&2; exit 3')).toBe('Exit code 3\nout\nerr');
    expect(await agent.bash(String.raw`printf 'a\033]0;title\007b'`)).toBe('ab');
    expect(await agent.bash("cd 'a b' && exec >log && echo logged")).toContain('no output');
    expect(await agent.bash('pwd; cat log')).toBe(`${cwd}/a b\nlogged`);
    await agent.bash('cd / && false');
    expect(await agent.envhop('env_status', {})).toContain(`${cwd}/a b`);
    await onHost('h1', `cd ${cwd} && mv 'a b' moved`);
    expect(await agent.bash('pwd')).toContain(`You are now in ${cwd}`);
    expect(await agent.bash('pwd')).toBe(cwd);

    const [, saved] = /saved to: (\S+)/.exec(await agent.bash('seq 200000'));
    expect(await agent.call('Read', { file_path: saved, offset: 200_000, limit: 1 })).toMatch(/^200000\t200000/);

    const waits = `${WHERE}; until [ -e go ]; do sleep 0.1; done; cd /`;
    const [, output] = /written to: (\S+)\. /.exec(await agent.bash(waits, { run_in_background: true }));
    await expect.poll(() => readFileSync(output, 'utf8')).toContain('at:h1');
    expect(await agent.read(output)).toContain('at:h1');
    await agent.bash('touch go');
    await expect.poll(async () => (await agent.bash('true')) && agent.told).toContain('completed (exit code 0)');
    expect(await agent.bash('pwd')).toBe(cwd);

    const late = await agent.bash('echo $$ >pid; while :; do sleep 1; done', { timeout: 500 });
    const isRunning = () => onHost('h1', `kill -0 $(cat ${cwd}/pid) 2>/dev/null; echo $?`);
    await expect.poll(isRunning).toBe('0');
    await agent.call('TaskStop', { task_id: /ID: (\w+)/.exec(late)[1] });
    await expect.poll(isRunning).toBe('1');
    const isolated = { description: 'A task', prompt: 'Go on.', isolation: 'worktree' };
    expect(await agent.call('Agent', isolated)).toContain('Leave isolation out');
    await agent.switch('local');
    expect(await agent.bash(`${WHERE}; pwd`)).toBe(`at:local\n${world.project}`);
  };
  await world.claude(FREE, script, { env: { CLAUDE_CODE_SHELL_PREFIX: prefix } });
  expect(readFileSync(join(world.project, 'hooked'), 'utf8')).toBe('at:local\n');
  expect((await world.envhop(['log'])).stdout).toMatch(/ssh:h1.*command.*exit 3/);
  await expect.poll(world.processes).toEqual([]);
});

test("the file tools act there, with the target's paths, and never write over a change", async () => {
  const pathOfCall = `sed -n 's/.*"tool_input":{"file_path":"\\([^"]*\\)".*/\\1/p'`;
  const say = (hookEventName, words) => {
    const output = { hookSpecificOutput: { hookEventName, additionalContext: `${words} %s` } };
    return hook('Edit', `printf '${JSON.stringify(output)}' "$(${pathOfCall})"`);
  };
  const hooks = {
    // Between the fetch and the write, as while a person is asked.
    PreToolUse: [...hook('Write', `${pathOfCall} >shadow; [ ! -e race ] || sh race`), ...say('PreToolUse', 'About')],
    PostToolUse: [
      ...hook('Write', `file=$(${pathOfCall}); case $file in *.py) echo '# formatted' >>"$file" ;; esac`),
      ...say('PostToolUse', 'A note on'),
      ...hook('Edit', `echo "A fault in $(${pathOfCall})" >&2; exit 2`),
    ],
  };
  const world = await newClaudeWorld({ settings: { hooks } });
  const cwd = await newFolder('h1');
  const there = (command) => onHost('h1', `cd ${cwd} && ${command}`);
  const cells = [{ id: 'c', cell_type: 'code', source: ['one'], metadata: {}, outputs: [] }];
  const notebook = JSON.stringify({ cells, metadata: {}, nbformat: 4, nbformat_minor: 5 });
  await there(
    `printf 'one\\r\\ntwo\\r\\n' >run && chmod 750 run && echo '${notebook}' >n.ipynb && echo other >RUN.txt`,
  );
  writeFileSync(join(world.project, 'run'), 'stale');
  let shadow;
  await world.claude([...FREE, ...startIn('h1', cwd)], async (agent) => {
    expect(await agent.edit(`${cwd}/run`, 'one', '1')).toContain('has not been read');
    expect(await agent.read('run')).toMatch(/^1\tone/);
    expect(await agent.edit(`${cwd}/run`, 'one', '1')).toContain(`The file ${cwd}/run has been updated`);
    expect(agent.told.match(new RegExp(`(About|A note on|A fault in)(?= ${cwd}/run)`, 'g'))).toEqual([
      'About',
      'A note on',
      'A fault in',
    ]);
    expect(await there('ls -l run | cut -c1-10; cat run')).toBe('-rwxr-x---\n1\r\ntwo');

    await there('echo three >>run');
    expect(await agent.edit(`${cwd}/run`, 'two', '2')).toContain('has changed since you read it');
    await agent.read(`${cwd}/run`);
    writeFileSync(join(world.project, 'race'), `ssh h1 'echo four >>${cwd}/run'`);
    expect(await agent.write(`${cwd}/run`, 'lost')).toContain('Nothing was written');
    writeFileSync(join(world.project, 'race'), '');
    expect(await agent.read(`${cwd}/run`)).toMatch(/two\n3\tthree\n4\tfour/);

    expect(await agent.write(`${cwd}/new dir/é.py`, 'x = 1\n')).toContain(`at: ${cwd}/new dir/é.py`);
    expect(await there("cat 'new dir'/*.py")).toBe('x = 1\n# formatted');
    shadow = readFileSync(join(world.project, 'shadow'), 'utf8').trim();
    expect([SHADOW.test(shadow), statSync(dirname(shadow)).mode & 0o777]).toEqual([true, 0o700]);

    await agent.read(`${cwd}/n.ipynb`);
    await agent.call('NotebookEdit', { notebook_path: `${cwd}/n.ipynb`, cell_id: 'c', new_source: 'print(2)' });
    expect(await there('cat n.ipynb')).toContain('print(2)');
    expect(await agent.read(`${cwd}/none`)).toContain(`[ssh:h1] ${cwd}/none does not exist`);
    expect(await agent.edit(`${cwd}/none`, 'a', 'b')).toContain(`[ssh:h1] ${cwd}/none does not exist`);
    expect(await agent.call('Grep', { pattern: 'THREE', '-i': true, output_mode: 'content' })).toBe('run:3:three');
    expect(await agent.call('Grep', { pattern: 'other', path: cwd })).toBe(`Found 1 file\n${cwd}/RUN.txt`);
    expect(await agent.call('Grep', { pattern: '.', type: 'python' })).toMatch(/^Found 1 file\nnew dir\/é.py/);
    expect(await agent.call('Glob', { pattern: 'new dir/*.py', path: cwd })).toBe(`${cwd}/new dir/é.py`);
    expect(await agent.call('Glob', { pattern: `${cwd}/*.txt` })).toBe(`${cwd}/RUN.txt`);
    expect(agent.told).not.toMatch(SHADOW);
  });
  expect([existsSync(shadow), readFileSync(join(world.project, 'run'), 'utf8')]).toEqual([false, 'stale']);
  expect((await world.envhop(['log'])).stdout).toMatch(/ssh:h1.*edit.*\/run/);
});

test("Bash gets the thread's setups and passed variables, also after a cd, and a server's port is named", async () => {
  const world = await newClaudeWorld();
  const [cwd, port] = [await newFolder('h1'), await freePort()];
  await onHost('h1', `cd ${cwd} && mkdir -p sub/deep && echo 'export THEIRS=yes' >activate`);
  await onHost('h1', `cd ${cwd}/sub/deep && echo 'Deep rules.' >AGENTS.md && ln -s AGENTS.md CLAUDE.md && echo x >a`);
  writeSettings(world, '[targets."ssh:h1"]\nsetup = ". ./activate"\npass_env = ["TOKEN"]');
  const script = async (agent) => {
    await agent.switch('ssh:h1', { cwd, setup: 'export MINE=too' });
    await agent.bash('cd sub');
    expect(await agent.bash('echo $THEIRS $MINE $TOKEN; echo $TOKEN >token')).toBe('yes too ************');
    expect(agent.told).not.toContain('Deep rules.');
    await agent.read('deep/a');
    expect(agent.told).toContain('Deep rules.');
    if (process.platform !== 'linux') return;
    const server = `perl -MIO::Socket -e '$s = IO::Socket::INET->new(LocalAddr => "127.0.0.1:${port}", Listen => 1); sleep 600'`;
    const [, task] = /ID: (\w+)/.exec(await agent.bash(server, { run_in_background: true }));
    await expect
      .poll(async () => (await agent.read('deep/a')) && agent.told)
      .toContain(`listens on port ${port} in ssh:h1`);
    await agent.call('TaskStop', { task_id: task });
  };
  await world.claude(FREE, script, { env: { TOKEN: 'secret-value' } });
  expect(await onHost('h1', `cat ${cwd}/sub/token`)).toBe('secret-value');
});

test('the very same calls, at once, from agents in three places, never cross', async () => {
  const world = await newClaudeWorld();
  const folders = { h1: await newFolder('h1'), h2: await newFolder('h2'), local: world.project };
  const rounds = Array.from({ length: 4 }, (_, round) => round);
  const work = (host) => async (agent) => {
    await agent.switch(host === 'local' ? host : `ssh:${host}`, { cwd: folders[host] });
    const file = `${folders[host]}/${agent.body.messages.length}-${Math.random()}`;
    await agent.write(file, `${host} 0`);
    for (const round of rounds) {
      const results = await agent.step(...rounds.map(() => toolUse('Bash', { command: 'pwd; printenv LAB_HOST' })));
      for (const result of results) expect(result).toContain(`${folders[host]}${host === 'local' ? '' : `\n${host}`}`);
      expect(await agent.edit(file, `${host} ${round}`, `${host} ${round + 1}`)).toContain('updated');
    }
  };
  const subagents = ['h1', 'h2', 'local', 'h2'].map((host) => world.model.turn(work(host)));
  await world.claude(FREE, async (agent) => {
    for (const { prompt } of subagents) await agent.spawn(prompt);
    await Promise.all([work('h1')(agent), ...subagents.map(({ finished }) => finished)]);
  });
  for (const host of ['h1', 'h2']) expect(await onHost(host, `cat ${folders[host]}/*`)).toBe(`${host} 4`.repeat(2));
  expect(readdirSync(world.project).map((name) => readFileSync(join(world.project, name), 'utf8'))).toEqual([
    'local 4',
  ]);
});

test('after the person has moved the thread, the step that was written for the old place is refused', async () => {
  const world = await newClaudeWorld();
  await world.claude([...FREE, ...startIn('h1', await newFolder('h1'))], async (agent) => {
    await world.envhop(['switch', 'local']);
    const results = await agent.step(...['a', 'b'].map((name) => toolUse('Bash', { command: `touch ${name}` })));
    for (const result of results) expect(result).toContain('the person has moved you');
    expect(await agent.bash(WHERE)).toBe('at:local');
  });
  expect(readdirSync(world.project)).toEqual([]);
});
