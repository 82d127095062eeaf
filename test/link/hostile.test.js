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
import { Shell } from '../../src/link/shell.ts';
import { listLocations } from '../../src/machine/sh/cache/locations.ts';
import { parseListing } from '../../src/machine/sh/jobs/listing.ts';
import { parsePoll } from '../../src/machine/sh/jobs/report.ts';
import { editFile } from '../../src/tools/edit.ts';
import { viewImage } from '../../src/tools/image.ts';
import { applyPatch } from '../../src/tools/patch/apply.ts';
import { readFile } from '../../src/tools/read.ts';
import { writeFile } from '../../src/tools/write.ts';
import { DRIVES_A_TERMINAL, damage, damaged, RUNS, SEED } from '../support/damage.js';
import { machinesOf } from '../support/hop-checks.js';
import { needs, newContainer } from '../support/hosts.js';
import { PIXEL } from '../support/pixel.js';
import { script } from '../support/shell-text.js';
import { newPerson } from '../support/world.js';

const INTERNAL_ERROR = -32603;

/** An error of envhop's own is an outcome, since it is worded for a person or a model. Any other fails the test. */
async function outcomeOf(work) {
  try {
    const result = await work();
    return { code: 'ok', words: typeof result === 'string' ? result : (result?.text ?? '') };
  } catch (error) {
    if (error instanceof EnvhopError || error instanceof RpcError) return { code: error.code, words: error.message };
    throw error;
  }
}

/** In a container, because a damaged path may be written to. */
async function newDamagedTarget(context) {
  needs(context, 'docker');
  const target = parseTarget(`ssh:h1>docker:${await newContainer('h1')}`);
  const machine = machinesOf(newPerson()).to(target);
  const { run } = Shell.prototype;
  const spy = vi.spyOn(Shell.prototype, 'run');
  onTestFinished(vi.restoreAllMocks);
  await machine.recoverChanges();
  const shell = spy.mock.contexts.at(-1);

  const place = { machine, cwd: '/tmp/w', home: '/root', signal: new AbortController().signal };
  const use = (tool, input) => () => tool.run(tool.input.parse(input), place);
  const options = { maxDepth: 2, maxEntries: 9, followDirectorySymlinks: true };
  const askAsCodex = (name, path) => () => FILE_METHODS.get(`fs/${name}`)(machine, { path: `file://${path}`, options });
  const works = {
    read: use(readFile, { path: 'a' }),
    write: use(writeFile, { path: 'b', content: 'new' }),
    edit: use(editFile, { path: 'a', old_string: 'one', new_string: 'two' }),
    patch: use(applyPatch, {
      patch: '*** Begin Patch\n*** Update File: a\n*** Move to: c\n@@\n-one\n+1\n*** End Patch',
    }),
    image: use(viewImage, { path: 'i' }),
    folder: () => machine.resolveFolder('tmp', '/'),
    facts: async () =>
      Object.values(await readFacts(shell))
        .slice(0, 3)
        .join(),
    jobs: async () => (await machine.listJobs()).jobs.map(({ command }) => command).join(),
    cache: () => listLocations(machine, 'name', ['a']),
    getMetadata: askAsCodex('getMetadata', '/tmp/w/a'),
    readFile: askAsCodex('readFile', '/tmp/w/a'),
    canonicalize: askAsCodex('canonicalize', '/tmp/w/a'),
    walk: askAsCodex('walk', '/tmp/w'),
  };

  /** `change` gets each reply and its number, and returns what arrives. */
  async function attempt(name, change) {
    await run.call(shell, script(`mkdir -p /tmp/w; cd /tmp/w; rm -f c; echo one >a; echo ${PIXEL} | base64 -d >i`));
    let replies = 0;
    spy.mockImplementation(async (...request) => change(await run.apply(shell, request), replies++));
    const outcome = await outcomeOf(works[name]);
    expect(replies, `replies to ${name}`).toBeGreaterThan(0);
    return outcome;
  }
  return { names: Object.keys(works), attempt };
}

test('each operation works with a whole reply, and has one outcome with nonsense', async (context) => {
  const { names, attempt } = await newDamagedTarget(context);
  const nonsense = { status: 0, stdout: Buffer.from('\x1b[2J nonsense'), stderr: '' };
  const codes = {};
  for (const name of names) {
    expect(await attempt(name, (reply) => reply), name).toMatchObject({ code: 'ok' });
    codes[name] = (await attempt(name, () => nonsense)).code;
  }
  expect(codes).toEqual({
    ...{ write: 'bad-reply', edit: 'bad-reply', patch: 'bad-reply', image: 'bad-reply' },
    ...{ read: 'failed', folder: 'not-found' },
    ...{ getMetadata: INTERNAL_ERROR, readFile: INTERNAL_ERROR, canonicalize: INTERNAL_ERROR },
    // These are lists, whose readers pass over a record that makes no sense.
    ...{ facts: 'ok', jobs: 'ok', cache: 'ok', walk: 'ok' },
  });
});

test('no damage to a reply makes its reader crash, or reaches a terminal', async (context) => {
  const { names, attempt } = await newDamagedTarget(context);
  const property = fc.asyncProperty(fc.constantFrom(...names), damage, fc.nat(1), async (name, how, spared) => {
    const { words } = await attempt(name, (reply, number) =>
      number === spared
        ? { status: reply.status || spared, stdout: damaged(reply.stdout, how), stderr: how.text }
        : reply,
    );
    expect(words.replaceAll('\r\n', '\n')).not.toMatch(DRIVES_A_TERMINAL);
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
  slurm: '4711|4711|RUNNING|None|1700000000|0|lab|envhop-3fa1c0|/home|',
  apptainer: 'app|/srv/app.sif|4711',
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
    ['ssh:a>docker:b', 'ssh:ab', 'local'].map((id) => parseListing(listing(id), target).jobs[0].inner?.target.id),
  ).toEqual(['ssh:a>docker:b', undefined, undefined]);
  const property = fc.asyncProperty(damage, async (how) => {
    for (const job of parseListing(damaged(Buffer.from(listing('ssh:a>docker:b')), how).toString(), target).jobs) {
      expect(job.command + job.id).not.toMatch(DRIVES_A_TERMINAL);
      expect(`${(job.inner ?? job).target.id}>`).toMatch(/^ssh:a>/);
    }
    await outcomeOf(() => {
      const { slice } = parsePoll(damaged(Buffer.from('exit.0 closed\n5 9\nabcd'), how), 5, 4);
      expect([slice.start >= 5, slice.bytes.length <= 4]).toEqual([true, true]);
    });
    printedByCommands()(damaged(Buffer.from('{"method":"process/output","params":{"chunk":"aGk="}}\n'), how));
  });
  await fc.assert(property, { seed: SEED, numRuns: 10 * RUNS });
});
