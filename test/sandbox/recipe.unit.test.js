import fc from 'fast-check';
import { expect, test } from 'vitest';
import { conversingAgent } from '../../src/sandbox/agent-commands.ts';
import { findConversation, latestConversation } from '../../src/sandbox/conversations.ts';
import { addFlags, withoutSecrets } from '../../src/sandbox/docker-flags.ts';
import { linuxPlatformOf } from '../../src/sandbox/elf.ts';
import { planCreation } from '../../src/sandbox/recipe.ts';

const sorted = (text) => withoutSecrets(text.split(' '), '/project');

test.each([
  '--gpus=all --network host --read-only',
  '-it -p8080:80 -v /a:/b -v name:/c --env NAME -eOTHER',
  '--mount type=bind,src=/a,dst=/b --security-opt seccomp=unconfined',
])('%s is kept as it was typed', (text) => {
  expect(sorted(text)).toEqual({ kept: text.split(' '), dropped: [] });
});

test('a relative path is stored as what it meant', () => {
  expect(sorted('-v ./a:/a --env-file .env --mount type=bind,source=../b,target=/b').kept).toEqual([
    '--volume=/project/a:/a',
    '--env-file=/project/.env',
    '--mount=type=bind,source=/b,target=/b',
  ]);
});

const holders = (secret) => [
  [['-e', `KEY=${secret}`], '--env KEY'],
  [[`-iteKEY=${secret}`], '--env KEY'],
  [[`--env=KEY=${secret}`], '--env KEY'],
  [['--label', `auth=${secret}`], '--label auth'],
  [['--health-cmd', secret], '--health-cmd'],
  [[`--from-the-future=${secret}`], '--from-the-future'],
  [['--mount', `dst=/share,volume-opt=o=password=${secret}`], '--mount at /share'],
];

test('a flag that could hold a secret is named and not stored, whatever the secret looks like', () => {
  const secrets = fc
    .tuple(fc.constantFrom('', '-', '--', '--gpus=', '-v'), fc.string())
    .map(([a, b]) => `${a}s3cret${b}`);
  const property = fc.property(secrets, (secret) => {
    for (const [words, name] of holders(secret)) {
      expect(withoutSecrets(['--init', ...words, '--cpus', '2'], '/')).toEqual({
        kept: ['--init', '--cpus', '2'],
        dropped: [name],
      });
    }
  });
  fc.assert(property, { seed: 1 });
});

test('added flags replace their like, and leave the rest', () => {
  const earlier = '--network none -m 1g -v /a:/a -e A'.split(' ');
  expect(addFlags(earlier, '--memory=2g -v /b:/b -e A=1'.split(' ')).join(' ')).toBe(
    '--network none -v /a:/a --memory=2g -v /b:/b -e A=1',
  );
});

test('an image starts afresh, and a recipe of 0.1.0 says what it cannot know', () => {
  const none = { dockerArgs: [], variables: [] };
  const recipe = { image: 'old', workspace: '/w', variables: [], dockerArgs: ['--privileged'] };
  expect(planCreation({ ...none, image: 'new' }, recipe)).toEqual({ ...none, image: 'new', missing: [], notes: [] });
  expect(planCreation(none, { ...recipe, dockerArgs: undefined })).toMatchObject({
    image: 'old',
    workspace: '/w',
    notes: ['Its workspace is /w.', expect.stringContaining('stored no --docker-arg')],
  });
});

test("only an agent's flags for model and permissions are repeated", () => {
  const flagsOf = (text) => conversingAgent(text.split(' '))?.flags.join(' ');
  expect(flagsOf('codex exec -c key=secret --sandbox read-only --model=m prompt -- --yolo')).toBe(
    '--sandbox read-only --model=m',
  );
  expect(flagsOf('claude --settings secret --permission-mode plan')).toBe('--permission-mode plan');
  expect(['codex', 'codex login', 'bash'].map(flagsOf)).toEqual(['', undefined, undefined]);
});

test('the last conversation is the one that a person last talked in', () => {
  const row = (id, updated, more) => ({ id, updated, started: '1', prompt: 'Hello', ...more });
  const all = [
    row('started-last', '2', { started: '2' }),
    row('a', '3'),
    row('ab', '4', { subagent: true }),
    row('archived', '5', { archived: true }),
    row('empty', '6', { prompt: null }),
  ];
  expect(latestConversation(all).id).toBe('a');
  expect(findConversation(all, 'a').id).toBe('a');
  expect(() => findConversation(all, '')).toThrow('No conversation');
});

test("a program's platform is read from its first bytes", () => {
  const elf = (cpu, loader) => Buffer.from(`\x7fELF${'\0'.repeat(14)}${cpu}\0\0${loader}\0`, 'latin1');
  const starts = [
    elf('\x3e', '/lib64/ld-linux-x86-64.so.2'),
    elf('\xb7', '/lib/ld-musl-aarch64.so.1'),
    elf('\x3e', '/nix/store/x/lib/ld-linux-x86-64.so.2'),
    Buffer.from('cffaedfe0c000001'.padEnd(64, '0'), 'hex'),
    Buffer.from('#!/bin/sh'),
  ];
  expect(starts.map(linuxPlatformOf)).toEqual(['linux-x64', 'linux-arm64-musl', undefined, undefined, undefined]);
});
