// The package as npm packs and installs it, and the examples in it.
import { once } from 'node:events';
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { build } from 'esbuild';
import { beforeAll, describe, test } from 'vitest';
import { newUser } from '../../lab/lab.js';
import { must, ROOT } from '../../lab/programs.js';
import { newAlias, newFolder, onHost } from '../support/hosts.js';
import { newPerson } from '../support/world.js';

const TYPED = `import { connect, type Connection, EnvhopError, type ErrorCode, type RunResult } from 'envhop';
// @ts-expect-error Nothing of the inside is exported.
import type { Machine } from 'envhop';

let used: Connection;
{
  await using box = await connect('ssh:h1');
  used = box;
  const { stdout, exitCode }: RunResult = await box.run(['sh', '-c', 'echo "$LAB_HOST"; exit 2'], { cwd: '/' });
  const bytes: Uint8Array = await box.readFile('/etc/passwd');
  console.log(stdout.trim(), exitCode, bytes.length > 0);
}
// @ts-expect-error A command is an array or a line.
const mistake = () => used.run(5);
await used.run('true').catch((error: unknown) => {
  const code: ErrorCode | undefined = error instanceof EnvhopError ? error.code : undefined;
  console.log(code);
});
`;

const STRICT = {
  ...{ strict: true, exactOptionalPropertyTypes: true, skipLibCheck: false },
  ...{ module: 'nodenext', target: 'es2022', lib: ['es2022'], types: [] },
};

let [project, tarball] = [];

beforeAll(() => {
  const user = newUser();
  const [source, npm] = [join(user.home, 'source'), (args, cwd) => must('npm', args, { cwd, env: user.env })];
  // Without its scripts, since packing would build again. The tests of the install routes cover those.
  const { scripts: _, ...manifest } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  for (const name of manifest.files) cpSync(join(ROOT, name), join(source, name), { recursive: true });
  writeFileSync(join(source, 'package.json'), JSON.stringify(manifest));
  [project, tarball] = [user.project, join(source, npm(['pack', '--silent', '--offline'], source).trim())];
  writeFileSync(join(project, 'package.json'), '{"type":"module"}');
  npm(['install', '--offline', '--no-audit', '--no-fund', tarball], project);
  for (const name of ['@types/node', '@openai/agents']) {
    mkdirSync(join(project, 'node_modules', name, '..'));
    symlinkSync(join(ROOT, 'node_modules', name), join(project, 'node_modules', name));
  }
});

const inProject = (context, argv, env) => newPerson(context).start(argv, { cwd: project, env }).result;
const example = (name) => `node_modules/envhop/examples/${name}`;

describe.concurrent('the installed package', () => {
  test('has nothing for publint to warn of', async (context) => {
    const argv = ['node', join(ROOT, 'node_modules/.bin/publint'), 'run', tarball, '--strict', '--level', 'warning'];
    context
      .expect(await inProject(context, argv))
      .toMatchObject({ code: 0, stdout: context.expect.stringContaining('All good') });
  });

  test('compiles and runs in a strict TypeScript project, with `await using`', async (context) => {
    writeFileSync(join(project, 'main.ts'), TYPED);
    writeFileSync(join(project, 'tsconfig.json'), JSON.stringify({ compilerOptions: STRICT, files: ['main.ts'] }));
    const compiled = await inProject(context, ['node', join(ROOT, 'node_modules/.bin/tsc')]);
    context.expect(compiled).toMatchObject({ stdout: '', code: 0 });
    const result = await inProject(context, ['node', 'main.js']);
    context.expect(result).toMatchObject({ stdout: 'h1 2 true\ncancelled\n', stderr: '', code: 0 });
  });

  test('exports two values, its package.json and the kit, and nothing else', async (context) => {
    const paths = ['package.json', 'kit/link.sh', 'kit/codex-sessions/codex-sessions.yaml', 'dist/envhop.cjs'];
    const code = `const finds = (path) => { try { return Boolean(require.resolve('envhop/' + path)); } catch { return false; } };
      import('envhop').then((all) => console.log(JSON.stringify([Object.keys(all), ${JSON.stringify(paths)}.map(finds)])));`;
    const { stdout } = await inProject(context, ['node', '--input-type=commonjs', '--eval', code]);
    context.expect(JSON.parse(stdout)).toEqual([
      ['EnvhopError', 'connect'],
      [true, true, true, false],
    ]);
  });

  test("works inside a user's own bundle", async (context) => {
    const code =
      "require('envhop').connect('ssh:h2').then((box) => box.run('echo $LAB_HOST')).then(({ stdout }) => console.log(stdout.trim()));";
    const outfile = join(newUser().home, 'bundle.cjs');
    await build({ stdin: { contents: code, resolveDir: project }, bundle: true, platform: 'node', outfile });
    context.expect(await inProject(context, ['node', outfile])).toMatchObject({ stdout: 'h2\n', stderr: '', code: 0 });
  });

  test('has an example that fans out over hosts, and reports each one', async (context) => {
    const refusing = `ssh:${newAlias('h1', 'User no-such-account')}`;
    const line = 'echo "at $LAB_HOST"; [ "$LAB_HOST" = h1 ]';
    const { stdout, code } = await inProject(context, [
      'node',
      example('fan-out.js'),
      line,
      'ssh:h1',
      'ssh:h2',
      refusing,
    ]);
    context
      .expect(stdout)
      .toContain(`== ssh:h1: exit 0\nat h1\n== ssh:h2: exit 1\nat h2\n== ${refusing}: hop-refused\n`);
    context.expect(code).toBe(1);
  });

  test('has an example agent, whose tools a scripted model uses in the target', async (context) => {
    const { expect } = context;
    const cwd = await newFolder('h1');
    await onHost('h1', `cd ${cwd} && echo wrong >answer && echo x >old && echo y >unused`);
    const shell = (action) => ({ type: 'shell_call', action });
    const edit = (operation) => ({ type: 'apply_patch_call', operation });
    const model = await scriptedModel(context, [
      shell({ commands: ['echo "$LAB_HOST"', 'grep right answer'] }),
      edit({ type: 'update_file', path: 'answer', diff: '@@\n-wrong\n+right\n' }),
      edit({ type: 'create_file', path: 'notes/new', diff: '+made\n' }),
      edit({ type: 'update_file', path: 'old', move_to: 'moved', diff: '@@\n-x\n+z\n' }),
      edit({ type: 'delete_file', path: 'unused' }),
      edit({ type: 'update_file', path: 'gone', diff: '@@\n-a\n+b\n' }),
      shell({ commands: ['sleep 600'], timeout_ms: 1 }),
      { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Fixed.', annotations: [] }] },
    ]);
    const env = { OPENAI_BASE_URL: model.url, OPENAI_API_KEY: 'scripted' };
    const result = await inProject(context, ['node', example('agent.js'), 'ssh:h1', cwd, 'Fix the answer'], env);
    expect(result, result.stderr).toMatchObject({ stdout: 'Fixed.\n', code: 0 });
    const exited = (stdout, code) => ({ stdout, outcome: { type: 'exit', exit_code: code } });
    expect(model.requests.at(-1).input.filter(({ type }) => type?.endsWith('_output'))).toMatchObject([
      { output: [exited('h1\n', 0), exited('', 1)] },
      ...Array(4).fill({ status: 'completed' }),
      { status: 'failed', output: expect.stringContaining(`${cwd}/gone does not exist`) },
      { output: [{ outcome: { type: 'timeout' } }] },
    ]);
    expect(await onHost('h1', `cd ${cwd} && grep -r . | sort`)).toBe('answer:right\nmoved:z\nnotes/new:made');
  });
});

/** Answers each request to the Responses API with the next item. */
async function scriptedModel({ onTestFinished }, items) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const number = requests.push(await json(request));
    const output = [{ id: `item_${number}`, call_id: `call_${number}`, status: 'completed', ...items[number - 1] }];
    response.writeHead(200, { 'content-type': 'application/json' });
    response.end(JSON.stringify({ id: `response_${number}`, status: 'completed', output }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${server.address().port}/v1`, requests };
}
