// What scripts rely on: commands, flags, exit codes and the `envhop:` prefix. Every case also holds for version 0.1.0,
// which `ENVHOP_TEST_PROGRAM=PATH/dist/envhop.cjs` checks.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { afterAll, describe, test } from 'vitest';

const PROGRAM = process.env.ENVHOP_TEST_PROGRAM ?? resolve('dist/envhop.cjs');

const root = realpathSync(mkdtempSync(join(tmpdir(), 'command-line-')));
afterAll(() => rmSync(root, { recursive: true, force: true }));

// These stand in for the agents, to show which words reach them.
mkdirSync(join(root, 'bin'));
for (const agent of ['codex', 'claude']) {
  const script = `#!/bin/sh\n[ "$*" != --version ] || exec echo ${agent}-cli 0.177.3\nprintf '[%s]' "$@"; exit 7\n`;
  writeFileSync(join(root, 'bin', agent), script, { mode: 0o755 });
}

async function envhop(line) {
  const home = mkdtempSync(join(root, 'home-'));
  writeFileSync(join(home, '-f'), 'text');
  const env = { HOME: home, TMPDIR: root, PATH: `${root}/bin:/usr/bin:/bin`, GIT_CEILING_DIRECTORIES: root };
  const words = line === '' ? [] : line.split(' ');
  const options = { cwd: home, env, extendEnv: false, input: '', reject: false };
  const { exitCode, stdout, stderr } = await execa(process.execPath, [PROGRAM, ...words], options);
  return { code: exitCode, stdout, stderr };
}

const COMMANDS = `codex claude mcp status switch log jobs login allow deny revoke grants exec shell cp targets doctor
  clean completion sandbox sessions worker guard handoff land`.split(/\s+/);

describe.concurrent('succeeds', () => {
  const OVERVIEW = new RegExp(COMMANDS.map((name) => `(?=.*\n  ${name} )`).join(''), 's');
  test.for([
    ['', OVERVIEW],
    ['-h', OVERVIEW],
    ['help', OVERVIEW],
    ['--version', /^\d+\.\d+\.\d+$/],
    ['-V', /^\d+\.\d+\.\d+$/],
    ['help exec', /^Usage: envhop exec .*\n {2}envhop exec ssh:box -- uname -a\n/s],
    ['codex --help', /^Usage: envhop codex /],
    ['claude -h', /^Usage: envhop claude /],
    ['guard --help', /^Usage: envhop guard/],
    ['sandbox run --help', /^Usage: envhop sandbox run .*--docker-arg/s],
    ['worker new api -h', /^Usage: envhop worker .*--runner/s],
    ['handoff validate --help', /^Usage: envhop handoff validate /],
    ['status --json', /^\[\]$/],
    ['grants --json', /^\[\]$/],
    ['login', /^No running envhop/],
    ['log --target ssh:* --thread 1 --since=2h --json', /^$/],
    ['allow --unconfined ssh:* docker:*', /ssh:\*, unconfined\.\n.*docker:\*, unconfined\.$/],
    ['deny ssh:a ssh:b', /ssh:a\.\n.*ssh:b\.$/],
    ['jobs --all --json', /^\[\]$/],
    ['jobs ls --json', /^\[\]$/],
    ['jobs list', /^No job/],
    ['jobs forget ssh:gone', /^$/],
    ['cp -rq --recursive --quiet --json -- -f copy', /"bytes": 4/],
    ['clean --dry-run --json local', /^\[/],
    ['mcp --allow ssh:a --allow ssh:b --target local --target-cwd / --target-env A=b', /^$/],
    ['completion bash', /complete .*envhop/],
    ['completion --words -- sh', /^shell$/],
    ['exec local -- printf [%s] -- --help --each -h', /^\[--\]\[--help\]\[--each\]\[-h\]$/],
    ['exec --parallel 1 --each local -- echo -V', /^\[local\] -V$/],
    ['exec --each local local -- echo once', /^\[local\] once$/],
    ['shell local -- echo - --help', /^- --help$/],
    ['guard --git-pre-push origin url', /^$/],
  ])('envhop %s', async ([line, output], { expect }) => {
    expect(await envhop(line)).toEqual({ code: 0, stdout: expect.stringMatching(output), stderr: '' });
  });
});

describe.concurrent('takes its flags, and then fails', () => {
  const [NO_TARGET, NO_PROJECT] = [/"nowhere" is not a target/, /git/];
  test.for([
    ['switch --thread 1 --cwd / local', 1, /No running thread/],
    ['revoke ssh:a ssh:b', 1, /Nothing is saved/],
    ['log -f --follow --target nowhere', 1, NO_TARGET],
    ['doctor --json nowhere', 1, NO_TARGET],
    ['targets --json nowhere', 1, NO_TARGET],
    ['exec nowhere -- true', 255, NO_TARGET],
    ['shell nowhere', 255, NO_TARGET],
    ['jobs nowhere', 1, NO_TARGET],
    ['jobs tail 1 -f --follow --bytes 1 --on nowhere', 1, NO_TARGET],
    ['jobs end 1 2 --on nowhere', 1, NO_TARGET],
    ['jobs detach 1 2 --on nowhere', 1, NO_TARGET],
    ['jobs run nowhere --cwd / -- true --help', 1, NO_TARGET],
    ['sessions app --json --on nowhere', 1, NO_TARGET],
    ['sandbox ls --json --on nowhere', 1, NO_TARGET],
    ['sandbox rm app --on nowhere', 1, NO_TARGET],
    ['sandbox import app . --on nowhere', 1, NO_TARGET],
    ['sandbox forget app --yes --on nowhere', 1, NO_TARGET],
    ['sandbox run a --image i --workspace . --env A=b --docker-arg --gpus=all --codex --on nowhere -- x', 1, NO_TARGET],
    ['worker init --workers-only', 1, NO_PROJECT],
    ['worker new api app-1 x --runner codex --target ssh:a --target-cwd /w --continue', 1, NO_PROJECT],
    ['worker new api app-1 x --env cloud', 1, NO_PROJECT],
    ['worker start api --fresh --patience 1', 1, NO_PROJECT],
    ['worker brief api ./-f --patience 1', 1, NO_PROJECT],
    ['worker status api --json', 1, NO_PROJECT],
    ['worker log api -f --follow', 1, NO_PROJECT],
    ...['path', 'env', 'stop', 'sync'].map((verb) => [`worker ${verb} api`, 1, NO_PROJECT]),
    ['worker rm api --force', 1, NO_PROJECT],
    [
      `land --brief none --ready x --pr auto --fence a --fence b --verify x --rewritten ${'a'.repeat(40)} --check --json`,
      2,
      /none/,
    ],
    ['targets --all ssh:a', 2, /Name one target, or give --all/],
  ])('envhop %s', async ([line, code, message], { expect }) => {
    const result = await envhop(line);
    expect(result).toEqual({ code, stdout: '', stderr: expect.stringMatching(/^envhop: .*$/) });
    expect(result.stderr).toMatch(message);
  });
});

describe.concurrent('wrong usage exits with 2 and one line', () => {
  test.for([
    'nothing',
    'help nothing',
    '--nothing',
    'exex local -- true',
    'status extra',
    'status --jsn',
    'status --json=yes',
    'status --version',
    'log --since',
    'log --thread --json',
    'allow',
    'switch local local',
    'exec local',
    'exec local true',
    'exec local --',
    'exec -- true',
    'exec local --parallel 2 -- true',
    'exec --each local --parallel 0 -- true',
    'shell local true',
    'cp one',
    'jobs run local true',
    'jobs tail 1 --bytes many',
    'completion csh',
    'sandbox',
    'sandbox forget app',
    'sandbox run app --image= -- true',
    'worker nothing',
    'worker start API',
    'worker new api app-1 x --runner none',
    'handoff validate',
    'land --brief ./-f',
    'mcp --target-cwd /',
    'mcp --unconfined ssh:a',
    'codex --runtime none',
    'codex --allow',
    'claude --target',
  ])('envhop %s', async (line, { expect }) => {
    expect(await envhop(line)).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(/^envhop: .*$/) });
  });
});

describe.concurrent("an agent gets every word that is not envhop's, and decides the exit code", () => {
  test.for([
    ['codex login --help', '[login][--help]'],
    ['codex -V', '[-V]'],
    ['codex mcp add -c a=b x -- run --allow -h', '[mcp][add][-c][a=b][x][--][run][--allow][-h]'],
    ['claude mcp --help', '[mcp][--help]'],
    ['claude -v --unknown=1', '[-v][--unknown=1]'],
    ['claude mcp add x -- run --target -h', '[mcp][add][x][--][run][--target][-h]'],
  ])('envhop %s', async ([line, stdout], { expect }) => {
    expect(await envhop(line)).toEqual({ code: 7, stdout, stderr: '' });
  });
});

test('handoff and the guard report in their own forms', async ({ expect }) => {
  expect(await envhop('handoff validate a b')).toMatchObject({ code: 1, stdout: expect.stringMatching(/^a: .*\nb: /) });
  expect(await envhop('guard --nothing')).toMatchObject({ code: 2, stdout: expect.stringContaining('"deny"') });
});
