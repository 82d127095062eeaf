// What a target says is data from outside. These tests damage real replies, and feed noise to every reader.
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { RpcError } from '../../src/agents/codex/rpc.ts';
import { printedByCommands } from '../../src/agents/codex/runtime/printed.ts';
import { FILE_METHODS } from '../../src/agents/codex/runtime/shell/files.ts';
import { EnvhopError } from '../../src/base/error.ts';
import { HOP_KINDS } from '../../src/hops/kinds.ts';
import { parseTarget } from '../../src/hops/target.ts';
import { readFacts } from '../../src/link/facts.ts';
import { listLocations } from '../../src/machine/sh/cache/locations.ts';
import { parseListing } from '../../src/machine/sh/jobs/listing.ts';
import { parsePoll } from '../../src/machine/sh/jobs/report.ts';
import { editFile } from '../../src/tools/edit.ts';
import { viewImage } from '../../src/tools/image.ts';
import { applyPatch } from '../../src/tools/patch/apply.ts';
import { readFile } from '../../src/tools/read.ts';
import { writeFile } from '../../src/tools/write.ts';
import { machinesOf } from '../support/hop-checks.js';
import { needs, newContainer } from '../support/hosts.js';
import { PIXEL } from '../support/pixel.js';
import { newPerson } from '../support/world.js';

const RUNS = Number(process.env.FUZZ_RUNS ?? 300);
const SEED = Number(process.env.FUZZ_SEED ?? 1);

const PIECES = [
  '\0',
  '\n',
  ' ',
  '|',
  '/',
  '..',
  '-1',
  '9'.repeat(30),
  '\x1b[2J',
  '\u202e',
  '$(id)',
  'file',
  '__proto__',
];
const noise = fc.array(fc.oneof(fc.constantFrom(...PIECES), fc.string({ unit: 'binary', maxLength: 4 })), {
  maxLength: 6,
});
const damage = fc.record({ at: fc.nat(), cut: fc.nat(12), text: noise.map((pieces) => pieces.join('')) });

function damaged(bytes, { at, cut, text }) {
  const start = at % (bytes.length + 1);
  return Buffer.concat([bytes.subarray(0, start), Buffer.from(text), bytes.subarray(start + cut)]);
}

const DRIVES_A_TERMINAL = /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/u;

/** Returns the words for a person or a model, whether it worked or failed in a way of envhop's own. */
async function wordsOf(work) {
  try {
    const result = await work();
    return typeof result === 'string' ? result : (result?.text ?? '');
  } catch (error) {
    if (error instanceof EnvhopError || error instanceof RpcError) return error.message;
    throw error;
  }
}

test('a damaged reply gives a result or a clear error, and nothing that drives a terminal', async (context) => {
  needs(context, 'docker');
  const machine = machinesOf(newPerson()).to(parseTarget(`ssh:h1>docker:${await newContainer('h1')}`));
  const { shell } = await machine.link.open();
  const run = shell.run.bind(shell);
  onTestFinished(vi.restoreAllMocks);
  const place = { machine, cwd: '/tmp/w', home: '/root', signal: new AbortController().signal };
  const use = (tool, input) => () => tool.run(tool.input.parse(input), place);
  const options = { maxDepth: 2, maxEntries: 9, followDirectorySymlinks: true };
  const works = [
    use(readFile, { path: 'a' }),
    use(writeFile, { path: 'b', content: 'new' }),
    use(editFile, { path: 'a', old_string: 'one', new_string: 'two' }),
    use(applyPatch, { patch: '*** Begin Patch\n*** Update File: a\n*** Move to: c\n@@\n-one\n+1\n*** End Patch' }),
    use(viewImage, { path: 'i' }),
    () => machine.resolveFolder('tmp', '/'),
    async () =>
      Object.values(await readFacts(shell))
        .slice(0, 3)
        .join(),
    async () => (await machine.listJobs()).jobs.map(({ command }) => command).join(),
    () => listLocations(machine, 'name', ['a']),
    ...['getMetadata', 'readFile', 'canonicalize', 'walk'].map(
      (name) => () =>
        FILE_METHODS.get(`fs/${name}`)(machine, { path: `file:///tmp/w${name === 'walk' ? '' : '/a'}`, options }),
    ),
  ];
  const property = fc.asyncProperty(fc.constantFrom(...works), damage, fc.nat(1), async (work, how, spared) => {
    await run(`mkdir -p /tmp/w; cd /tmp/w; echo one >a; echo ${PIXEL} | base64 -d >i`);
    let replies = 0;
    vi.spyOn(shell, 'run').mockImplementation(async (...request) => {
      const reply = await run(...request);
      return replies++ === spared
        ? { status: reply.status || spared, stdout: damaged(reply.stdout, how), stderr: how.text }
        : reply;
    });
    expect((await wordsOf(work)).replaceAll('\r\n', '\n')).not.toMatch(DRIVES_A_TERMINAL);
  });
  await fc.assert(property, { seed: SEED, numRuns: RUNS });
});

const ID = 'a'.repeat(64);
const LOOK_UPS = {
  docker: `${ID} /app`,
  podman: `${ID} app`,
  sudo: '0',
  compose: `${ID}|running|shop|web|1|image`,
  devcontainer: `/srv/app\n${ID}\nrunning\n/srv/app\n/srv/app/c.json`,
  k8s: 'cluster|https://a|key|ctx\npod|uid|ns||main|node|Running||\ncontainer|main|id|today|',
  slurm: '4711|4711|RUNNING|None|1700000000|0|lab|/home|',
};

test("no answer of a hop's client makes its reader fail, or reaches a terminal", () => {
  const property = fc.property(fc.constantFrom(...HOP_KINDS), damage, (kind, how) => {
    const hop = kind.parse(kind.example);
    const text = damaged(Buffer.from(LOOK_UPS[kind.kind] ?? ''), how).toString();
    const { cause, advice } = { ...hop.lookUp?.read(text), ...hop.explain(text) };
    kind.listing?.read?.(text.split('\n').map((line) => line.split('|')));
    expect(`${cause} ${advice}`).not.toMatch(DRIVES_A_TERMINAL);
  });
  fc.assert(property, { seed: SEED, numRuns: 10 * RUNS });
});

test('a report on jobs stays within what was asked, and points to no target but those further in', async () => {
  const [target, folder] = [parseTarget('ssh:a'), '/tmp/envhop-jobs1-abc/12345678'];
  const listing = (inner) => `${folder}\0ready running\0${1e9}\0make\n${inner}\n${folder}\0`;
  expect(
    ['ssh:a>docker:b', 'ssh:ab', 'local'].map((id) => parseListing(listing(id), target).jobs[0].berth?.target.id),
  ).toEqual([...['ssh:a>docker:b', undefined, undefined]]);
  const property = fc.asyncProperty(damage, async (how) => {
    for (const job of parseListing(damaged(Buffer.from(listing('ssh:a>docker:b')), how).toString(), target).jobs) {
      expect(job.command + job.id).not.toMatch(DRIVES_A_TERMINAL);
      expect(`${(job.berth ?? job).target.id}>`).toMatch(/^ssh:a>/);
    }
    await wordsOf(() => {
      const { slice } = parsePoll(damaged(Buffer.from('exit.0 closed\n5 9\nabcd'), how), 5, 4);
      expect([slice.start >= 5, slice.bytes.length <= 4]).toEqual([true, true]);
    });
    printedByCommands()(damaged(Buffer.from('{"method":"process/output","params":{"chunk":"aGk="}}\n'), how));
  });
  await fc.assert(property, { seed: SEED, numRuns: 10 * RUNS });
});
