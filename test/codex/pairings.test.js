// Every sandbox mode with every approval policy, in the real TUI. The person says yes to whatever is asked.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { addFile, PLAIN_MODEL } from '../../lab/agent.js';
import { BOX, IN_BOX, inContainer, needs, newFolder, onHost, unique } from '../support/hosts.js';
import { openTui } from '../support/tui.js';
import { ALLOW_ALL, newWorld } from '../support/world.js';

/** `untrusted` cannot be set: it is the policy of a project that is not trusted. */
const POLICIES = {
  never: '"never"',
  'on-request': '"on-request"',
  granular: '{ granular = { sandbox_approval = true, rules = true, mcp_elicitations = true } }',
};

/** Codex offers to retry outside the sandbox only if the command failed in it within 150 ms. */
const RETRIED = expect.stringMatching(/^(asked|stopped) asked$/);

// What becomes of a command and of a patch that write a file in the working folder.
const PAIRINGS = [
  // sandbox, policy: on a host, in a container, in a container that is accepted as unconfined
  ['read-only', 'never', 'stopped stopped', 'stopped stopped', 'stopped stopped'],
  ['read-only', 'on-request', 'stopped asked', 'asked asked', 'asked asked'],
  ['read-only', 'untrusted', RETRIED, 'asked asked', 'asked asked'],
  ['read-only', 'granular', RETRIED, 'asked asked', 'asked asked'],
  ['workspace-write', 'never', 'ran ran', 'stopped stopped', 'ran ran'],
  ['workspace-write', 'on-request', 'ran ran', 'asked asked', 'ran ran'],
  ['workspace-write', 'untrusted', 'asked asked', 'asked asked', 'asked asked'],
  ['workspace-write', 'granular', 'ran ran', 'asked asked', 'ran ran'],
  ['danger-full-access', 'never', 'ran ran', 'ran ran', 'ran ran'],
  ['danger-full-access', 'on-request', 'ran ran', 'ran ran', 'ran ran'],
  ['danger-full-access', 'untrusted', 'asked asked', 'asked asked', 'asked asked'],
  ['danger-full-access', 'granular', 'ran ran', 'ran ran', 'ran ran'],
];

const MARKS = {
  'read-only': ['', ' (no sandbox)', ' (no sandbox)'],
  'workspace-write': ['', ' (no sandbox)', ' (unconfined)'],
  'danger-full-access': [' (unconfined)', ' (unconfined)', ' (unconfined)'],
};

async function places() {
  const [home, cwd] = [await newFolder('h1'), `/${unique('work')}`];
  const inBox = async (host) => {
    await inContainer(host, BOX[host], `mkdir ${cwd}`);
    return { id: IN_BOX[host], cwd, files: () => inContainer(host, BOX[host], `ls ${cwd}`) };
  };
  return Promise.all([{ id: 'ssh:h1', cwd: home, files: () => onHost('h1', `ls ${home}`) }, inBox('h1'), inBox('h2')]);
}

/** Returns whether the call led to a question. */
async function agreeingToAll(tui, id, call) {
  let asked = false;
  while ((await Promise.race([call.then(() => 'ended'), sleep(100)])) !== 'ended') {
    const screen = tui.screen();
    if (!/1\. (Yes|Allow)/.test(screen)) continue;
    expect(screen).toMatch(new RegExp(`(Environment: |Description: \\[|cannot run in )${id}\\b`));
    asked = true;
    tui.press('Enter');
    await sleep(200);
  }
  return asked;
}

test.for(PAIRINGS)('%s with %s', async ([sandbox, policy, ...expected], context) => {
  needs(context, 'docker', 'tmux');
  const top = `sandbox_mode = "${sandbox}"\n${POLICIES[policy] ? `approval_policy = ${POLICIES[policy]}` : ''}`;
  const world = await newWorld({ top, model: PLAIN_MODEL, trust: POLICIES[policy] ? 'trusted' : 'untrusted' });
  const [tui, targets] = await Promise.all([openTui(world, [...ALLOW_ALL, '--unconfined', IN_BOX.h2]), places()]);
  const outcomes = [];
  await tui.turn(async (agent) => {
    for (const [index, { id, cwd, files }] of targets.entries()) {
      await agent.switch(id, { cwd });
      const asked = {
        command: await agreeingToAll(tui, id, agent.shell('touch command')),
        patch: await agreeingToAll(tui, id, agent.patch(addFile('patch', 'x'))),
      };
      await tui.seesStatus(`${id}${MARKS[sandbox][index]} ${cwd}`);
      const written = await files();
      const outcome = ([name, wasAsked]) => (written.includes(name) ? (wasAsked ? 'asked' : 'ran') : 'stopped');
      outcomes.push(Object.entries(asked).map(outcome).join(' '));
    }
  });
  expect(outcomes).toEqual(expected);
});
