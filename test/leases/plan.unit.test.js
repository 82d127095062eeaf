import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { formatDuration, parseDuration } from '../../src/base/duration.ts';
import { parseTarget } from '../../src/hops/target.ts';
import { creatorOf } from '../../src/leases/engines.ts';
import { planLease } from '../../src/leases/plan.ts';
import { readLeases } from '../../src/leases/records.ts';
import { describePlan } from '../../src/leases/wording.ts';

const TEMPLATES = `
[templates.Torch]
image = "pytorch/pytorch"
gpus = 2
memory = "16 GB"
mounts = ["/data:/data:ro"]
ttl = "1d"
[templates.trusted]
image = "a"
network = "host"
unattended = true
[templates.open]
engine = "Podman"
`;

let home;
const settings = (text) => writeFileSync(join(home, 'config.toml'), text);
const plan = (request, by = 'person') => planLease(parseTarget('ssh:gpu1'), request, by);

beforeEach(() => {
  home = mkdtempSync(join(tmpdir(), 'envhop-plan-'));
  vi.stubEnv('ENVHOP_HOME', home);
  settings(TEMPLATES);
});
afterEach(() => rmSync(home, { recursive: true }));

test('flags win over a template, and add to its mounts', () => {
  const planned = plan({ template: 'TORCH', gpus: 'All', mounts: ['cache:/cache'], idle: '90m' });
  expect(planned).toMatchObject({ ttlSeconds: 86_400, idleSeconds: 5400, isIsolated: false, mayBeUnattended: false });
  expect(describePlan(planned)).toBe(
    'a container on ssh:gpu1 from pytorch/pytorch, with all GPUs, 16g of memory, the mount /data:/data:ro, ' +
      'the mount cache:/cache, for at most 1d',
  );
});

test('an agent may name an image, or a template as it is written', () => {
  const chosen = plan({ image: 'localhost:5000/a/b:1', gpus: '1', network: 'none', ttl: '1h' }, 'agent');
  expect(chosen).toMatchObject({ imageChosenBy: 'agent', isIsolated: true, mayBeUnattended: true, idleSeconds: 3600 });
  expect(plan({ template: 'torch', ttl: '20h' }, 'agent').imageChosenBy).toBe('person');
  expect(plan({ template: 'trusted' }, 'agent')).toMatchObject({ isIsolated: false, mayBeUnattended: true });
  expect(plan({ template: 'open', image: 'a' }, 'agent').creators.map(({ kind }) => kind)).toEqual(['podman']);
});

test.for([
  { image: 'a', mounts: ['/:/host'] },
  { image: 'a', flags: ['--privileged'] },
  { image: 'a', network: 'host' },
  { image: 'a', namespace: 'other' },
  { image: 'a', ttl: '9h' },
  { image: 'a', idle: '2h' },
  { image: 'docker-archive:x.tar' },
  { image: '/home/dev' },
  { template: 'torch', image: 'a' },
  { template: 'torch', gpus: 'all' },
])('an agent cannot ask for %j', (request) => {
  expect(() => plan(request, 'agent')).toThrow(expect.objectContaining({ code: 'refused' }));
});

test.for([
  ['imgae = "a"', '"imgae" is no key. There are engine, image'],
  ['image = "--privileged"', 'image must be the name of an image'],
  ['ttl = 8', 'ttl must be a time such as'],
  ['idle = "0s"', 'idle must be a time such as'],
  ['memory = 16', 'memory must be a size such as 16g'],
  ['mounts = "/a:/a"', 'mounts must be a list'],
  ['mounts = ["~/data:/data"]', 'with whole paths'],
  ['flags = ["--shm-size 8g"]', 'one word, such as --shm-size=8g'],
  ['unattended = "true"', 'without quotes'],
  ['max_leases = 2', 'is a setting. Move it above'],
])('a template with %s says what is wrong', ([line, words]) => {
  settings(`[templates.x]\n${line}`);
  expect(() => plan({ template: 'x' })).toThrow(new RegExp(`under \\[templates.x\\]: .*${words}`));
});

test.for([
  ['docker', 'all', ['--gpus=all']],
  ['docker', 'device=0,2', ['--gpus="device=0,2"']],
  ['podman', '2', ['--device=nvidia.com/gpu=0', '--device=nvidia.com/gpu=1']],
  ['podman', 'device=3', ['--device=nvidia.com/gpu=3']],
])('%s is asked for the GPUs %s in its own way', async ([engine, gpus, flags]) => {
  const run = vi.fn(async () => ({ status: 0, stdout: 'a'.repeat(64), stderr: '' }));
  await creatorOf(engine).create({ run }, { name: 'n', label: 'a', spec: { image: 'i', gpus }, command: ['sh'] });
  expect(run.mock.calls[0][0].filter((word) => /^--(gpus|device)/.test(word))).toEqual(flags);
});

test('a record that cannot be read is named, and left as it is', () => {
  mkdirSync(join(home, 'leases'));
  writeFileSync(join(home, 'leases/envhop-000001.json'), '{"version": 2}');
  const problems = [];
  expect(readLeases((problem) => problems.push(problem))).toEqual([]);
  expect(problems).toEqual([expect.stringContaining('was written by a newer envhop')]);
  expect(readdirSync(join(home, 'leases'))).toEqual(['envhop-000001.json']);
});

test('a span is shown in its two largest units', () => {
  const spans = ['0s', '45s', '1m30s', '8h', '1h30m', '2d', '1d12h'];
  expect(spans.map((span) => formatDuration(parseDuration(span)))).toEqual(spans);
  expect(formatDuration(86_400 + 61)).toBe('1d');
});
