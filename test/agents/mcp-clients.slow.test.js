// The manual's set-ups, with the real Gemini CLI and Copilot CLI from npm. Only the model is scripted.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startClaudeModel } from '../../lab/claude-model.js';
import { startGeminiModel } from '../../lab/gemini-model.js';
import { installFromNpm } from '../../lab/npm-program.js';
import { WHERE } from '../support/hosts.js';
import { newPerson } from '../support/world.js';

const MANUAL = readFileSync(new URL('../../docs/clients.md', import.meta.url), 'utf8');
const PASSED = { SSH_AUTH_SOCK: '/no/agent', KUBECONFIG: '/no/kube', DOCKER_CONTEXT: 'mine' };

/** Saves the JSON of the manual's section in the file that it names, with the lab's host for its example. */
async function setUpAsInManual(heading, more) {
  const person = newPerson();
  const [, name, text] = new RegExp(`## ${heading}\n\nIn \`~/(.*?)\`:\n\n\`\`\`json\n(.*?)\`\`\``, 's').exec(MANUAL);
  const file = join(person.home, name);
  mkdirSync(dirname(file));
  writeFileSync(file, JSON.stringify({ ...JSON.parse(text.replace('ssh:gpu*', 'ssh:h1')), ...more }));
  await person.envhop(['allow', 'local']);
  return person;
}

async function converse(person, { tools, envhop, ownShell }, { name, refusal }) {
  const { description } = tools.find((tool) => tool.name.endsWith('env_switch'));
  expect(description).toContain('Subagents share your target');
  expect(description).not.toContain('only you');
  const run = (cmd) => envhop('exec_command', { cmd, yield_time_ms: 50_000 });
  expect(await run('echo "$SSH_AUTH_SOCK $KUBECONFIG $DOCKER_CONTEXT"')).toContain(Object.values(PASSED).join(' '));
  expect(await envhop('env_switch', { target: 'ssh:h1' })).toMatch(
    /\[ssh:h1\] Switched.*own shell and file tools stay local/s,
  );
  expect(await run(WHERE)).toContain('at:h1');
  expect(await ownShell('printenv HOME')).toContain(person.home);
  const refused = await envhop('env_switch', { target: 'ssh:h2' });
  expect(refused).toContain(refusal);
  expect(refused).toContain("envhop allow 'ssh:h2'");
  expect(refused).not.toContain('The person said no');
  expect((await person.envhop(['status'])).stdout).toMatch(new RegExp(`^envhop mcp for ${name} .*\n.*ssh:h1`));
}

test('Gemini CLI works in a target', async () => {
  installFromNpm('gemini', { name: '@google/gemini-cli', version: '0.72.0', file: 'bundle/gemini.js' });
  const person = await setUpAsInManual('Gemini CLI', {
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    privacy: { usageStatisticsEnabled: false },
    security: { auth: { selectedType: 'gemini-api-key' } },
  });
  const model = await startGeminiModel(({ tools, call }) => {
    const envhop = (name, input) => call(`mcp_envhop_${name}`, input);
    const ownShell = (command) => call('run_shell_command', { command });
    return converse(person, { tools, envhop, ownShell }, { name: 'gemini-cli-mcp-client', refusal: 'needs a grant' });
  });
  onTestFinished(model.close);
  const env = {
    ...PASSED,
    GOOGLE_GEMINI_BASE_URL: model.url,
    GEMINI_API_KEY: 'a-key-for-the-scripted-model-only',
    GEMINI_CLI_TRUST_WORKSPACE: 'true',
    GEMINI_CLI_NO_RELAUNCH: 'true',
  };
  const { result } = person.start(['gemini', '--yolo', '--model=gemini-2.5-pro', '--prompt=Go on.'], { env });
  const exited = result.then(({ stdout, stderr }) => expect(stdout, stderr).toContain('Done.'));
  await Promise.all([model.finished, exited]);
});

test('Copilot CLI works in a target, and the question that it declines by itself is not laid to the person', async () => {
  const name = `@github/copilot-${process.platform}-${process.arch}`;
  installFromNpm('copilot', { name, version: '1.0.102', file: 'copilot' });
  const person = await setUpAsInManual('Copilot CLI');
  const model = await startClaudeModel();
  onTestFinished(model.close);
  const { prompt } = model.turn((agent) => {
    const envhop = (tool, input) => agent.call(`envhop-${tool}`, input);
    const ownShell = (command) => agent.call('bash', { command, description: 'A scripted command' });
    const expected = { name: 'copilot-cli', refusal: 'The client declined the question' };
    return converse(person, { tools: agent.body.tools, envhop, ownShell }, expected);
  });
  const env = {
    ...PASSED,
    COPILOT_OFFLINE: 'true',
    COPILOT_AUTO_UPDATE: 'false',
    COPILOT_PROVIDER_TYPE: 'anthropic',
    COPILOT_PROVIDER_BASE_URL: model.url,
    COPILOT_PROVIDER_API_KEY: 'a-key-for-the-scripted-model-only',
    COPILOT_MODEL: 'claude-sonnet-4',
  };
  const { stdout, stderr } = await person.start(['copilot', '--allow-all-tools', '-p', prompt], { env }).result;
  if (model.failures.length > 0) throw model.failures[0];
  expect(stdout, stderr).toContain('Done.');
});
