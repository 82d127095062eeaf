import { describe, test } from 'vitest';
import { newFolder, newWire, onHost } from '../support/hosts.js';
import { loggedCommands, writeSettings } from '../support/settings.js';
import { newAuthor } from './support.js';

/** The states of the processes on h1 whose ids are in these files. */
const stillRunning = (files) =>
  onHost('h1', `for pid in $(cat ${files}); do ps -o stat= -p "$pid"; done | grep -v Z || :`);

describe.concurrent('the library', () => {
  test('runs commands, and reads and writes files', async (context) => {
    const { expect } = context;
    const cwd = await newFolder('h1');
    const author = newAuthor(context);
    const seen = await author.script(
      async ({ connect, failure, cwd }) => {
        const box = await connect('ssh:h1', { cwd });
        const bytes = Uint8Array.from({ length: 256 }, (_, index) => index);
        await box.writeFile('new/a b', bytes);
        await box.writeFile(`${cwd}/text`, 'é\n');
        function runAndReuse(input) {
          const result = box.run(['cat'], { input });
          input.fill('x');
          return result;
        }
        const seen = {
          place: [box.target, box.cwd],
          argv: await box.run(['printf', '%s|', '$HOME', "it's", '']),
          line: await box.run('echo "$LAB_HOST $A${B+set} $PWD"; echo bad >&2; exit 3', {
            cwd: 'new',
            env: { A: 'a"b', B: undefined },
          }),
          input: (await box.run(['wc', '-c'], { input: 'x'.repeat(100_000) })).stdout.trim(),
          reusedInput: (await runAndReuse(Buffer.from('first'))).stdout,
          ownVariables: (await box.run(['printenv', 'MINE'], { env: Object.assign(process.env, { MINE: 'set' }) }))
            .stdout,
          ownPath: (await box.run('echo "$PATH"', { env: { PATH: '/gone' } })).stdout,
          noInput: (await box.run(['cat'])).stdout,
          unreadInput: (await box.run(['true'], { input: 'x'.repeat(100_000) })).exitCode,
          long: (await box.run('seq 200000')).stdout.length,
          noProgram: (await box.run(['no-such-program'])).exitCode,
          sameBytes: (await box.readFile('new/a b')).equals(bytes),
          noFolder: await failure(box.run(['true'], { cwd: 'gone' })),
          noFile: await failure(box.readFile('gone')),
          largeFile: await failure(box.readFile('new/a b', { maxBytes: 255 })),
          flood: await failure(box.run('echo $$ >pid; exec yes', { maxBytes: 1000 })),
        };
        await box.close();
        await box.close();
        return { ...seen, closed: await failure(box.run(['true'])) };
      },
      { cwd },
    );
    expect(seen).toEqual({
      place: ['ssh:h1', cwd],
      argv: { stdout: "$HOME|it's||", stderr: '', exitCode: 0 },
      line: { stdout: `h1 a"b ${cwd}/new\n`, stderr: 'bad\n', exitCode: 3 },
      input: '100000',
      reusedInput: 'first',
      ownVariables: 'set\n',
      ownPath: '/gone\n',
      noInput: '',
      unreadInput: 0,
      long: 1_288_895,
      noProgram: 127,
      sameBytes: true,
      noFolder: expect.stringMatching(/^not-found: Nothing ran/),
      noFile: `not-found: ${cwd}/gone does not exist.`,
      largeFile: expect.stringMatching(/^over-limit: .*maxBytes/),
      flood: expect.stringMatching(/^over-limit: .*maxBytes/),
      closed: 'cancelled: The connection to ssh:h1 is closed.',
    });
    await expect.poll(() => stillRunning(`${cwd}/pid`)).toBe('');
    expect(await onHost('h1', `cat ${cwd}/text`)).toBe('é');
    expect(await loggedCommands(author)).toContain('ssh:h1 no-such-program: exit 127');
  });

  test('names what is wrong with an argument, and runs nothing', async (context) => {
    const seen = await newAuthor(context).script(async ({ connect, failure }) => {
      const box = await connect('local');
      const calls = [
        connect(),
        connect('local', { cwd: '/no/such/folder' }),
        box.run([]),
        box.run(['sleep', 1]),
        box.run('ls', ['-l']),
        box.run('true', { timeout: 5 }),
        box.run('true', { env: { 'A B': 'c' } }),
        box.run('true', { env: { A: 1 } }),
        box.spawn('a\0b'),
        box.writeFile('a', 5),
        box.forward(70_000),
        box.push({ project: '/no/such/folder' }),
        box.lease({ image: 'busybox', ttl: 'soon' }),
        box.job('0123abcd'),
      ];
      return Promise.all(calls.map(failure));
    });
    context
      .expect(seen)
      .toEqual([
        'invalid-input: target must be a string.',
        context.expect.stringMatching(/^not-found: local has no folder/),
        'invalid-input: command.0 must be a string.',
        'invalid-input: command.1 must be a string.',
        'invalid-input: options must be an object, with any of cwd, env, signal, input, maxBytes.',
        'invalid-input: options has no "timeout". There are cwd, env, signal, input, maxBytes.',
        'invalid-input: options.env.A B is no name of a variable.',
        'invalid-input: options.env.A must be a string.',
        'invalid-input: command cannot hold a NUL.',
        'invalid-input: content must be a string or a Uint8Array.',
        'invalid-input: port must be a number from 1 to 65535.',
        'not-found: This machine has no folder /no/such/folder.',
        context.expect.stringMatching(/^invalid-input: ttl must be a time/),
        context.expect.stringMatching(/^not-found: local has no job 0123abcd/),
      ]);
  });

  test('streams a process, and ends a command at an abort or a close', async (context) => {
    const { expect } = context;
    const cwd = await newFolder('h1');
    const seen = await newAuthor(context).script(
      async ({ connect, failure, once, text, cwd }) => {
        const box = await connect('ssh:h1', { cwd });
        const talk = await box.spawn('read -r word; echo "got $word"; cat; echo bye >&2; exit 4');
        talk.stdin.write('one\n');
        const first = `${(await once(talk.stdout, 'data'))[0]}`;
        const rest = text(talk.stdout);
        talk.stdin.end('two');
        const talked = [first, await rest, await talk.wait(), await text(talk.stderr)];

        const endless = await box.spawn(['yes']);
        for await (const _ of endless.stdout) break;
        const afterReaderLeft = await endless.wait();

        const stop = new AbortController();
        const { signal } = stop;
        const stubborn = await box.spawn('trap "" TERM; echo $$ >spawned; echo up; exec sleep 600', { signal });
        await once(stubborn.stdout, 'data');
        const ends = [stubborn.wait(), text(stubborn.stdout), box.run('echo $$ >ran; exec sleep 600', { signal })];
        const atClose = failure(box.run('echo $$ >closed; exec sleep 600'));
        await box.run('until [ -s ran ] && [ -s closed ]; do sleep 0.1; done');
        const aborted = Promise.all(ends.map(failure));
        stop.abort();
        const seen = {
          talked,
          afterReaderLeft,
          ownPath: await text((await box.spawn(['/bin/sh', '-c', 'echo "$PATH"'], { env: { PATH: '/gone' } })).stdout),
          aborted: await aborted,
          abortedBefore: await failure(box.run('touch never', { signal })),
          late: await failure(box.run('sleep 600', { signal: AbortSignal.timeout(1) })),
          noFolder: await failure(box.spawn('true', { cwd: 'gone' })),
        };
        await box.close();
        return { ...seen, atClose: await atClose };
      },
      { cwd },
    );
    const cancelled = 'cancelled: The call in ssh:h1 was aborted.';
    expect(seen).toEqual({
      talked: ['got one\n', 'two', 4, 'bye\n'],
      afterReaderLeft: 129,
      ownPath: '/gone\n',
      aborted: [cancelled, cancelled, cancelled],
      abortedBefore: cancelled,
      late: 'timed-out: The call in ssh:h1 reached its time limit.',
      noFolder: expect.stringMatching(/^not-found: /),
      atClose: 'cancelled: The connection to ssh:h1 was closed during the call.',
    });
    expect(await onHost('h1', `ls ${cwd}`)).toBe('closed\nran\nspawned');
    await expect.poll(() => stillRunning(`${cwd}/*`)).toBe('');
  });

  test('starts a job that another process, and the command line, can take up', async (context) => {
    const { expect } = context;
    const [author, cwd] = [newAuthor(context), await newFolder('h1')];
    context.onTestFinished(() => onHost('h1', `touch ${cwd}/go`));
    const id = await author.script(
      async ({ connect, cwd }) => {
        const box = await connect('ssh:h1', { cwd });
        const job = await box.startJob('until [ -e go ]; do sleep 0.1; done; echo first; echo last >&2; exit 5');
        await box.close();
        return job.id;
      },
      { cwd },
    );
    const listed = JSON.parse((await author.envhop(['jobs', '--json'])).stdout);
    expect(listed).toContainEqual(expect.objectContaining({ id, state: 'running', detached: true }));
    const seen = await author.script(
      async ({ connect, failure, cwd, id }) => {
        const box = await connect('ssh:h1', { cwd });
        const job = await box.job(id);
        const gaveUp = await failure(job.wait({ signal: AbortSignal.timeout(1) }));
        const isRunning = (await job.poll()) === undefined;
        await box.writeFile('go', '');
        const ended = [await job.wait(), await job.poll(), await job.tail(), await job.tail(5)];
        const other = await box.startJob(['sleep', '600']);
        await other.end();
        const ids = (await box.jobs()).map((one) => one.id);
        const isListed = [id, other.id].map((one) => ids.includes(one));
        const seen = { gaveUp, isRunning, ended, isListed, wasEnded: (await other.wait()) > 128 };
        await box.close();
        return seen;
      },
      { cwd, id },
    );
    expect(seen).toEqual({
      gaveUp: expect.stringMatching(/^timed-out: /),
      isRunning: true,
      ended: [5, 5, 'first\nlast\n', 'last\n'],
      isListed: [true, true],
      wasEnded: true,
    });
  });

  test('follows the settings: short names, the folder, the setup and passed variables', async (context) => {
    const { expect } = context;
    const [author, cwd] = [newAuthor(context), await newFolder('h1')];
    const table = `cwd = "${cwd}"\nsetup = "echo >>setups; export READY=yes"\npass_env = ["TOKEN", "UNSET"]`;
    writeSettings(author, `[names]\nbox = "ssh:h1"\n[targets."ssh:h1"]\n${table}`);
    const main = async ({ connect, text }) => {
      const notes = [];
      const box = await connect('box', { onNote: (note) => notes.push(note) });
      const bare = await connect('box', { setup: false });
      const line = 'echo "$PWD $READY $TOKEN"';
      const job = await box.startJob(line);
      await job.wait();
      const outputs = [(await box.run(line)).stdout, await text((await box.spawn(line)).stdout), await job.tail()];
      const seen = { target: box.target, outputs, bare: (await bare.run(line)).stdout, notes };
      await Promise.all([box.close(), bare.close()]);
      return seen;
    };
    expect(await author.script(main, {}, { env: { TOKEN: 'private' } })).toEqual({
      target: 'ssh:h1',
      outputs: Array(3).fill(`${cwd} yes private\n`),
      bare: `${cwd}  private\n`,
      notes: ['pass_env names UNSET, which is not set here.'],
    });
    expect(await onHost('h1', `wc -l <${cwd}/setups`)).toBe('1');

    await author.envhop(['allow', 'ssh:h1']);
    const forAgent = await author.script(main, {}, { env: { TOKEN: 'private', ENVHOP_AGENT: '/no/launcher' } });
    expect(forAgent.outputs).toEqual(Array(3).fill(`${cwd} yes *******\n`));
  });

  test('runs a command once through a lost link, which a spawned process does not outlive', async (context) => {
    const { expect } = context;
    const [author, cwd, wire] = [newAuthor(context), await newFolder('h1'), await newWire('h1', {}, context)];
    context.onTestFinished(() => onHost('h1', `touch ${cwd}/go`));
    const seen = author.script(
      async ({ connect, failure, text, cwd, id }) => {
        const box = await connect(id, { cwd });
        const child = await box.spawn('echo half; cat');
        const lost = Promise.all([failure(child.wait()), failure(text(child.stdout))]);
        const result = await box.run('echo before; echo >>runs; until [ -e go ]; do sleep 0.1; done; echo after');
        const seen = { result, lost: await lost, later: `${await box.readFile('runs')}` };
        await box.close();
        return seen;
      },
      { cwd, id: `ssh:${wire.alias}` },
    );
    await Promise.race([seen, onHost('h1', `until [ -e ${cwd}/runs ]; do sleep 0.1; done`)]);
    wire.cut();
    await onHost('h1', `touch ${cwd}/go`);
    expect(await seen).toEqual({
      result: { stdout: 'before\nafter\n', stderr: '', exitCode: 0 },
      lost: Array(2).fill(expect.stringMatching(/^link-lost: /)),
      later: '\n',
    });
  });
});
