// A sandbox mode with an approval policy, in the real TUI. The person says yes to whatever is asked.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { addFile, PLAIN_MODEL } from '../../lab/agent.js';
import { BOX, has, IN_BOX, inContainer, needs, newFolder, onHost, unique } from '../support/hosts.js';
import { openTui } from '../support/tui.js';
import { ALLOW_ALL, newWorld } from '../support/world.js';

/** `untrusted` cannot be set: it is the policy of a project that is not trusted. */
const POLICIES = {
  never: '"never"',
  'on-request': '"on-request"',
  granular: '{ granular = { sandbox_approval = true, rules = true, mcp_elicitations = true } }',
};

const MARKS = {
  'read-only': ['', ' (no sandbox)', ' (no sandbox)'],
  'workspace-write': ['', ' (no sandbox)', ' (unconfined)'],
  'danger-full-access': [' (unconfined)', ' (unconfined)', ' (unconfined)'],
};

const CONTAINER_HOSTS = has('docker') ? ['h1', 'h2'] : [];

async function onTheHost() {
  const cwd = await newFolder('h1');
  return { id: 'ssh:h1', cwd, files: () => onHost('h1', `ls ${cwd}`) };
}

async function inBox(host) {
  const cwd = `/${unique('work')}`;
  await inContainer(host, BOX[host], `mkdir ${cwd}`);
  return { id: IN_BOX[host], cwd, files: () => inContainer(host, BOX[host], `ls ${cwd}`) };
}

/**
 * Codex offers to retry a command outside the sandbox only if it failed there within 150 ms, which a busy machine
 * sometimes misses. So this one waits until Codex has handed it back as a session, and only then writes.
 */
async function writeLate(agent, cwd) {
  const said = await agent.shell('until [ -e go ]; do sleep .05; done; touch command', { yield_time_ms: 250 });
  await onHost('h1', `touch ${cwd}/go`);
  const session = Number(/session ID (\d+)/.exec(said)[1]);
  expect(await agent.type(session, '')).toMatch(/exited with code 1\b.*(Read-only file system|not permitted)/s);
}

/** Says yes to just that call, and returns whether it led to a question. */
async function agreeingToAll(tui, id, call) {
  let asked = false;
  while ((await Promise.race([call.then(() => 'ended'), sleep(50)])) !== 'ended') {
    const question = tui.question();
    if (!question) continue;
    expect(question).toMatch(new RegExp(`(Environment: |Description: \\[|cannot run in )${id}\\b`));
    asked = true;
    await tui.pickAndGoOn(/(\d)\. (Yes, proceed|Allow {2})/.exec(question)[1]);
  }
  return asked;
}

const WHERE = has('docker') ? 'on a host and in containers' : 'on a host';

/**
 * Each row is a sandbox mode, a policy, and what becomes of a command and of a patch that write a file in the working
 * folder: on a host, in a container, and in a container that is accepted as unconfined.
 */
export const checkPairings = (rows) => test.for(rows)(`%s with %s, ${WHERE}`, checkPairing);

async function checkPairing([sandbox, policy, ...expected], context) {
  needs(context, 'tmux');
  const top = `sandbox_mode = "${sandbox}"\n${POLICIES[policy] ? `approval_policy = ${POLICIES[policy]}` : ''}`;
  const world = await newWorld({ top, model: PLAIN_MODEL, trust: POLICIES[policy] ? 'trusted' : 'untrusted' });
  const opening = openTui(world, [...ALLOW_ALL, '--unconfined', IN_BOX.h2]);
  const [tui, ...targets] = await Promise.all([opening, onTheHost(), ...CONTAINER_HOSTS.map(inBox)]);
  const outcomes = [];
  await tui.turn(async (agent) => {
    for (const [index, { id, cwd, files }] of targets.entries()) {
      await agent.switch(id, { cwd });
      const isDenied = sandbox === 'read-only' && id === 'ssh:h1';
      const asked = {
        command: await agreeingToAll(tui, id, isDenied ? writeLate(agent, cwd) : agent.shell('touch command')),
        patch: await agreeingToAll(tui, id, agent.patch(addFile('patch', 'x'))),
      };
      await tui.seesStatus(`${id}${MARKS[sandbox][index]} ${cwd}`);
      const written = await files();
      const outcome = ([name, wasAsked]) => (written.includes(name) ? (wasAsked ? 'asked' : 'ran') : 'stopped');
      outcomes.push(Object.entries(asked).map(outcome).join(' '));
    }
  });
  expect(outcomes).toEqual(expected.slice(0, targets.length));
}
