import { basename } from 'node:path';
import { describe, test } from 'vitest';
import { folderAt } from '../../lab/folder.js';
import { lab } from '../../lab/lab.js';
import { needs, newContainer, newFolder, onHost } from '../support/hosts.js';
import { loggedCommands } from '../support/settings.js';
import { newAuthor } from './support.js';

const IMAGE = { image: 'busybox', network: 'none', flags: [`--label=${basename(lab.dir)}`] };
const AGENT = { env: { ENVHOP_AGENT: '/no/launcher' } };

const containerOf = (id) => onHost('h1', `docker ps --all --quiet --filter name=${id.split(':').at(-1)}`);

describe.concurrent('the library', () => {
  test('pushes and pulls, and gives a conflict as a result', async (context) => {
    const [author, cwd] = [newAuthor(context), await newFolder('h1')];
    const here = folderAt(author.project);
    here.write({ a: 'a\n', b: 'b\n' });
    const seen = await author.script(
      async ({ connect, fs, cwd }) => {
        const box = await connect('ssh:h1', { cwd });
        const pushed = await box.push({ folder: 'copy' });
        await box.run('echo there >a; echo there >b', { cwd: pushed.folder });
        fs.writeFileSync('b', 'here\n');
        const seen = { pushed, pulled: await box.pull(), kept: fs.readFileSync('b', 'utf8') };
        seen.settled = await box.pull({ theirs: seen.pulled.conflicts.map(({ path }) => path) });
        await box.close();
        return seen;
      },
      { cwd },
    );
    context.expect(seen).toMatchObject({
      pushed: { ok: true, folder: `${cwd}/copy`, sent: [{ path: 'a', change: 'added' }, { path: 'b' }] },
      pulled: { ok: false, cameHome: [{ path: 'a', change: 'changed' }], conflicts: [{ path: 'b' }] },
      kept: 'here\n',
      settled: { ok: true, conflicts: [] },
    });
    context.expect(here.read()).toEqual({ a: 'there\n', b: 'there\n' });
  });

  test("brings a lease's work home as it closes, and keeps a lease whose work cannot come", async (context) => {
    needs(context, 'docker');
    const { expect } = context;
    const author = newAuthor(context);
    const here = folderAt(author.project);
    here.write({ a: 'a\n' });
    const { removed, kept, refusal, wasHome } = await author.script(
      async ({ connect, failure, fs, image }) => {
        const host = await connect('ssh:h1');
        const [first, second] = await Promise.all([host.lease(image), host.lease({ ...image, ttl: '30m' })]);
        await first.run('echo made >result', { cwd: (await first.push()).folder });
        await second.run('echo there >a', { cwd: (await second.push()).folder });
        fs.writeFileSync('a', 'here\n');
        const refusal = await failure(second.close());
        // Its host is closed while it is still pulling.
        const closing = first.close();
        await new Promise(setImmediate);
        await host.close();
        const wasHome = fs.existsSync('result');
        await closing;
        return { removed: first.target, kept: second.target, refusal, wasHome };
      },
      { image: IMAGE },
    );
    expect(here.read()).toEqual({ a: 'here\n', result: 'made\n' });
    expect(wasHome).toBe(true);
    expect(refusal).toMatch(/^conflict: ssh:h1>docker:envhop-\w+ is kept.*\nConflict: a/s);
    expect(await containerOf(removed)).toBe('');
    expect(await containerOf(kept)).not.toBe('');
    expect(await author.envhop(['rm', '--no-pull', kept])).toMatchObject({ code: 0 });
  });

  test('runs nothing in a container that has replaced its own', async (context) => {
    needs(context, 'docker');
    const [name, other] = await Promise.all([newContainer('h1', '', context), newContainer('h1', '', context)]);
    const seen = await newAuthor(context).script(
      async ({ connect, failure, shell, name, other }) => {
        const box = await connect(`ssh:h1>docker:${name}`);
        await shell(`ssh h1 'docker rm --force ${name} && docker rename ${other} ${name}'`);
        // The first call may be the one that finds the link gone.
        await failure(box.readFile('/etc/hostname'));
        const refusal = await failure(box.run('touch /ran'));
        await box.close();
        return refusal;
      },
      { name, other },
    );
    context.expect(seen).toMatch(/^replaced: /);
    context.expect(await onHost('h1', `docker exec ${name} ls /`)).not.toMatch(/^ran$/m);
  });

  test("in an agent's shell obeys grants at each call, and refuses what the commands refuse", async (context) => {
    const { expect } = context;
    const author = newAuthor(context);
    await author.envhop(['allow', 'ssh:h1']);
    const seen = await author.script(
      async ({ connect, failure, shell }) => {
        const box = await connect('ssh:h1');
        const job = await box.startJob(['true']);
        const seen = {
          granted: (await box.run('echo "$LAB_HOST"')).stdout,
          elsewhere: await failure(connect('ssh:h2')),
          inner: await failure(connect('ssh:h1>docker:app')),
          reverse: await failure(box.forward(3128, { reverse: true })),
          force: await failure(box.pull({ force: true })),
          mounts: await failure(box.lease({ image: 'busybox', mounts: ['/data:/data'] })),
          lease: await failure(box.lease({ image: 'busybox' })),
        };
        await shell('env -u ENVHOP_AGENT envhop deny ssh:h1');
        const calls = [box.run('true'), box.spawn('true'), box.startJob('true'), box.jobs(), job.tail(), job.end()];
        calls.push(box.readFile('a'), box.writeFile('a', ''), box.forward(80), box.push(), box.pull());
        seen.denied = await Promise.all(calls.map(failure));
        await box.close();
        return seen;
      },
      {},
      AGENT,
    );
    const withCode = (code) => expect.stringMatching(new RegExp(`^${code}: `));
    expect(seen).toEqual({
      granted: 'h1\n',
      ...{ elsewhere: withCode('not-granted'), inner: withCode('not-granted'), lease: withCode('not-granted') },
      ...{ reverse: withCode('refused'), force: withCode('refused'), mounts: withCode('refused') },
      denied: Array(11).fill(withCode('denied')),
    });
    expect(await loggedCommands(author)).toContain('ssh:h1 true: refused');
    expect((await author.envhop(['log'])).stdout).toMatch(/ agent +\[ssh:h1\] command echo/);
  });
});
