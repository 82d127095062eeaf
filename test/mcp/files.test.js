import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { IN_BOX, needs, newContainer, newFolder, onHost } from '../support/hosts.js';
import { bodyOf, mcpIn, newMcp } from '../support/mcp.js';
import { PIXEL } from '../support/pixel.js';
import { ALLOW_ALL } from '../support/world.js';

const edit = (path, old_string, new_string, more) => ({ path, old_string, new_string, ...more });

describe.for([
  ['a host', 'ssh:h1', 'nothing'],
  ['a busybox container', IN_BOX.h1, 'docker'],
])('in %s', ([, target, need]) => {
  async function open(context) {
    needs(context, need);
    const mcp = await mcpIn(target);
    const bytesOf = async (path) => Buffer.from(await mcp.output(`base64 <${path}`), 'base64').toString('latin1');
    return { ...mcp, bytesOf };
  }

  test('any name and any text go there and back', async (context) => {
    const mcp = await open(context);
    const content = `-n '"$x\`y\` %s \\n \\\\ 日本\r\n\ttab\nno end`;
    for (const path of ['-rf', 'a b/*/$(x)', "it's\nnew\n", '日本.txt', 'back\\slash', `${'n'.repeat(255)}`]) {
      await mcp.ok('write_file', { path, content });
      await mcp.ok('edit_file', edit(path, 'tab', '$&'));
      expect(bodyOf(await mcp.ok('read_file', { path }))).toBe(content.replace('tab', () => '$&'));
    }
    await mcp.ok('write_file', { path: 'empty', content: '' });
    expect(await mcp.ok('read_file', { path: 'empty' })).toMatch(/is empty/);
    const large = `${'0123456789 é\n'.repeat(300_000)}last`;
    await mcp.ok('write_file', { path: 'large', content: large });
    await mcp.ok('edit_file', edit('large', 'last', 'final'));
    expect(await mcp.output('echo $(wc -c <large); tail -c 5 large; echo; ls -A | grep -c envhop')).toBe(
      '4200005\nfinal\n0',
    );
  });

  test('reads come in pages, and what is no text file is named at once', async (context) => {
    const mcp = await open(context);
    await mcp.run(
      'seq 50000 >n; mkfifo pipe; mkdir d; ln -s loop loop; dd if=/dev/null of=huge bs=1 seek=50000000000; printf "%99999s" x >wide',
    );
    expect(bodyOf(await mcp.ok('read_file', { path: 'n', offset: 7, limit: 2 }))).toBe(
      '7\n8\n[More follows. Continue with offset=9.]',
    );
    const [, last, next] = /(\d+)\n\[More follows. Continue with offset=(\d+)/.exec(
      await mcp.ok('read_file', { path: 'n' }),
    );
    expect(Number(next)).toBe(Number(last) + 1);
    expect(await mcp.ok('read_file', { path: 'n', offset: 50_001 })).toMatch(/no line 50001/);
    expect(await mcp.ok('read_file', { path: 'wide' })).toMatch(/Line 1 is cut short/);
    const faults = {
      pipe: /named pipe/,
      d: /folder/,
      '/dev/zero': /device/,
      gone: /not exist/,
      huge: /binary|limit/,
      loop: /loop/,
    };
    for (const [path, fault] of Object.entries(faults)) {
      expect(await mcp.fails('read_file', { path })).toMatch(fault);
      expect(await mcp.fails('edit_file', edit(path, 'a', 'b'))).toMatch(fault);
      expect(await mcp.fails('view_image', { path })).toMatch(fault);
    }
    for (const path of ['pipe', 'd', '/dev/null'])
      expect(await mcp.fails('write_file', { path, content: 'x' })).toMatch(/not a file/);
  });

  test('an edit keeps every other byte, the mode, links and second names', async (context) => {
    const mcp = await open(context);
    await mcp.run(
      String.raw`printf '\357\273\277one\r\ntwo\ncaf\351\r\nend' >f; chmod 751 f; ln -s f soft; cp f g; ln g hard`,
    );
    await mcp.ok('edit_file', edit('soft', 'one\ntwo', 'one\n2'));
    await mcp.ok('edit_file', edit('hard', 'one', 'a\nb'));
    expect(await mcp.bytesOf('f')).toBe('\xef\xbb\xbfone\r\n2\ncaf\xe9\r\nend');
    expect(await mcp.bytesOf('g')).toBe('\xef\xbb\xbfa\r\nb\r\ntwo\ncaf\xe9\r\nend');
    await mcp.ok('write_file', { path: 'soft', content: 'new' });
    expect(await mcp.output('ls -l f | cut -c 1-10; readlink soft; cat f; echo; ls -A | xargs')).toBe(
      '-rwxr-x--x\nf\nnew\nf g hard soft',
    );
  });

  test('a plain file is replaced in one step, so a reader sees all of one version', async (context) => {
    const mcp = await open(context);
    await mcp.ok('write_file', { path: 'a', content: 'old' });
    const reader = mcp.output('{ touch opened; until [ -e done ]; do sleep 0.05; done; cat; } <a');
    await mcp.run('until [ -e opened ]; do sleep 0.05; done');
    for (const path of ['a', 'done']) await mcp.ok('write_file', { path, content: 'new' });
    expect(await reader).toBe('old');
  });

  test('a miss says which kind, with line numbers, and parallel edits all land', async (context) => {
    const mcp = await open(context);
    await mcp.ok('write_file', { path: 'f', content: 'a\n  x = 1\nb\nb\n' });
    expect(await mcp.fails('edit_file', edit('f', 'x  = 1', 'y'))).toMatch(/white space.* line 2\./);
    expect(await mcp.fails('edit_file', edit('f', 'b', 'c'))).toMatch(/2 times, at lines 3, 4/);
    expect(await mcp.ok('edit_file', edit('f', 'b', 'c', { replace_all: true }))).toMatch(/2 places/);

    const other = await newMcp();
    await mcp.run('seq 100 119 >n; ln -s n alias');
    const numbers = Array.from({ length: 20 }, (_, index) => 100 + index);
    const editorOf = (n) => (n % 3 === 0 ? other : mcp);
    const change = (n) => edit(`${mcp.cwd}/${n % 2 ? 'n' : 'alias'}`, `${n}`, `x${n}`, { environment_id: target });
    await Promise.all(numbers.map((n) => editorOf(n).ok('edit_file', change(n))));
    expect(await mcp.output('cat n')).toBe(numbers.map((n) => `x${n}`).join('\n'));
  });
});

test('a full disk leaves the old content and no stray file; owners and bind mounts stay', async (context) => {
  needs(context, 'docker');
  const bound = `${await newFolder('h1')}/bound.txt`;
  await onHost('h1', `echo outside >${bound}`);
  const name = await newContainer('h1', `--tmpfs /small:size=64k --volume ${bound}:/bound`);
  const mcp = await mcpIn(`ssh:h1>docker:${name}`);
  await mcp.run('echo old >/small/f; echo old >/small/g; ln /small/g /small/h; echo mine >own; chown 12:34 own');
  const content = 'x'.repeat(300_000);
  for (const path of ['/small/f', '/small/h', '/small/new/file']) {
    expect(await mcp.fails('write_file', { path, content })).toMatch(/no space.*Nothing was changed/i);
  }
  const patch = `*** Begin Patch\n*** Delete File: /small/f\n*** Update File: own\n-mine\n+x\n*** Add File: /small/big\n+${content}\n*** End Patch`;
  expect(await mcp.fails('apply_patch', { patch })).toMatch(/Nothing was changed/);
  expect(await mcp.output('ls -A /small . | xargs; cat /small/* own')).toBe(
    '.: own /small: f g h\nold\nold\nold\nmine',
  );
  await mcp.ok('edit_file', edit('own', 'mine', 'ours'));
  await mcp.ok('edit_file', edit('/bound', 'outside', 'in'));
  expect(await mcp.output('stat -c %u:%g own')).toBe('12:34');
  expect(await onHost('h1', `cat ${bound}`)).toBe('in');
});

test('a file that this account may not read or write says so', async () => {
  const mcp = await mcpIn('ssh:h1');
  await mcp.run('echo a >locked; chmod 444 locked; echo a >shut; chmod 0 shut; mkdir d; echo a >d/f; chmod 555 d');
  expect(await mcp.fails('read_file', { path: 'shut' })).toMatch(/Permission denied/);
  expect(await mcp.fails('write_file', { path: 'locked', content: 'b' })).toMatch(/Permission denied/);
  expect(await mcp.fails('write_file', { path: 'd/new/file', content: 'b' })).toMatch(/Permission denied/);
  await mcp.ok('write_file', { path: 'd/f', content: 'in place' });
  expect(await mcp.output('chmod 755 d; cat d/f')).toBe('in place');
});

test('copy carries a folder between targets, and view_image returns an image', async () => {
  const mcp = await mcpIn('ssh:h1', { flags: [...ALLOW_ALL, '--allow', 'local'] });
  mkdirSync(join(mcp.person.project, 'pictures'));
  writeFileSync(join(mcp.person.project, 'pictures/dot.jpg'), Buffer.from(PIXEL, 'base64'));
  expect(await mcp.ok('copy', { from: 'local:pictures', to: '.' })).toContain(
    `1 file, 70 bytes, to ssh:h1:${mcp.cwd}/pictures`,
  );
  expect(await mcp.call('view_image', { path: 'pictures/dot.jpg' })).toMatchObject({
    text: expect.stringContaining('1x1'),
    image: { type: 'image', mimeType: 'image/png', data: PIXEL },
  });
  await mcp.ok('write_file', { path: 'fake.png', content: 'text' });
  expect(await mcp.fails('view_image', { path: 'fake.png' })).toMatch(/is not a PNG/);
  await mcp.ok('copy', { from: 'fake.png', to: 'local:back' });
  expect(readFileSync(join(mcp.person.project, 'back'), 'utf8')).toBe('text');
  expect((await mcp.ok('copy', { from: ['local:back', 'fake.png'], to: 'pictures' })).split('\n')).toHaveLength(2);
  expect(await mcp.output('ls pictures')).toBe('back\ndot.jpg\nfake.png');
});
