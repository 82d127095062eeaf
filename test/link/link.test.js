import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { lab } from '../../lab/lab.js';
import { parseTarget } from '../../src/hops/target.ts';
import { Links } from '../../src/link/links.ts';
import { finish } from '../../src/link/stream.ts';
import { IN_BOX, needs, newContainer, onHost } from '../support/hosts.js';
import { script } from '../support/shell-text.js';

vi.stubEnv('PATH', lab.path);

function newLinks() {
  const links = new Links({ connectSeconds: 30 });
  onTestFinished(() => links.close());
  return (id) => links.to(parseTarget(id));
}

test.for(['local', 'ssh:h1', IN_BOX.h1])(
  'in %s, pipelined requests get their own words back, in order',
  async (id, context) => {
    if (id.includes('docker')) needs(context, 'docker');
    const link = newLinks()(id);
    const unit = fc.oneof(
      fc.constantFrom(...'\'"`$\\\n\r\t !*#(){};&|<>~%=-\x01\x7f'),
      fc.string({ unit: 'grapheme', maxLength: 2 }),
    );
    const lists = fc.sample(fc.array(fc.string({ unit }), { minLength: 1 }), { seed: 1, numRuns: 300 });
    const replies = await Promise.all(lists.map((words) => link.run(script('printf \'%s\\000\' "$@"'), words)));
    expect(replies.map(({ stdout }) => `${stdout}`.split('\0').slice(0, -1))).toEqual(lists);
  },
);

test('a request that fails, exits, reads stdin or cannot be parsed leaves the link whole', async () => {
  const link = newLinks()('ssh:h1');
  const [exits, reads, unparsable, redirects, last] = await Promise.all(
    ['printf out; echo err >&2; exit 7', 'cat', 'if (', ': >/no/such/file', 'echo alive'].map((text) =>
      link.run(script(text)),
    ),
  );
  expect(exits).toEqual({ status: 7, stdout: Buffer.from('out'), stderr: 'err' });
  expect([reads.status, unparsable.status > 0, redirects.status > 0, `${last.stdout}`]).toEqual([
    0,
    true,
    true,
    'alive\n',
  ]);
});

test('a side stream does not block the shell, and all share one connection to each host', async (context) => {
  needs(context, 'root');
  const link = newLinks()('ssh:h1>ssh:h2');
  await link.open();
  const stream = await link.stream(script('cat; echo "$SSH_CONNECTION"'));
  const connection = `${(await link.run(script('echo "$SSH_CONNECTION"'))).stdout}`;
  stream.stdin.end();
  expect(connection).toMatch(/^10\.77\.0\.1 \d+/);
  expect((await finish(stream)).stdout).toBe(connection);
});

test('a flood ends the link with its cause, and the next use gets a new one', async () => {
  const to = newLinks();
  await expect(to('ssh:h1').run(script('yes | head -c 20000000'))).rejects.toThrow(
    /Lost the link to ssh:h1 \(it sent a reply of over 16 MB\)/,
  );
  expect((await to('ssh:h1').run(script('true'))).status).toBe(0);
});

test('opens in a read-only container for a uid with no account', async (context) => {
  needs(context, 'docker');
  const name = await newContainer('h1', '--read-only --user 4321');
  const { facts } = await newLinks()(`ssh:h1>docker:${name}`).open();
  expect(facts).toMatchObject({ os: 'Linux', user: '4321', cwd: '/', scratch: expect.stringMatching(/^\/dev\/shm\//) });
});

test('closing removes its folder from the target', async () => {
  const link = newLinks()('ssh:h1');
  const { scratch } = (await link.open()).facts;
  expect(await onHost('h1', `ls -ld ${scratch}`)).toMatch(/^drwx------/);
  await link.close();
  expect(await onHost('h1', `test -e ${scratch} || echo gone`)).toBe('gone');
});
