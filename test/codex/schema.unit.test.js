// What envhop assumes of Codex, held against the program itself. ENVHOP_TEST_CODEX names another `codex` to check.
import { spawn } from 'node:child_process';
import { mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import * as z from 'zod';
import { coverableSchema } from '../../src/agents/codex/approvals/approvals.ts';
import { SHOWN_CAPABILITIES } from '../../src/agents/codex/bridge/allowed.ts';
import { RELAYED_EVENTS } from '../../src/agents/codex/hooks/relays.ts';
import { findPinnedPackage } from '../../src/agents/codex/install/pinned-package.ts';
import { changesSchema, itemSchema, PASSIVE_ITEMS } from '../../src/agents/codex/labels/items.ts';
import { threadSchema } from '../../src/agents/codex/labels/status-line.ts';
import { parseArguments } from '../../src/agents/codex/launch/arguments.ts';
import { pageSchema } from '../../src/agents/codex/launch/find-thread.ts';
import { usageSchema } from '../../src/agents/codex/launch/last-lines.ts';
import { requirementsSchema } from '../../src/agents/codex/launch/preflight.ts';
import { configSchema } from '../../src/agents/codex/launch/user-config.ts';
import * as methods from '../../src/agents/codex/methods.ts';
import * as protocol from '../../src/agents/codex/protocol.ts';
import { hookSchema, reviewSchema, settingsSchema, turnSchema } from '../../src/agents/codex/proxy/events.ts';
import { INVALID_PARAMS, Rpc } from '../../src/agents/codex/rpc.ts';
import { infoSchema } from '../../src/agents/codex/runtime/runtime.ts';
import { gitSchema, resultSchema } from '../../src/agents/codex/screen/git.ts';
import { skillsListSchema } from '../../src/agents/codex/screen/skills.ts';
import { schemaChecker } from '../support/json-schema.js';

const { APP_SERVER: A, EXEC_SERVER: E } = methods;
const CODEX = process.env.ENVHOP_TEST_CODEX || join(findPinnedPackage(), 'bin/codex');
const home = realpathSync(mkdtempSync(join(tmpdir(), 'envhop-schema-')));
const options = { cwd: home, env: { HOME: home, PATH: process.env.PATH }, extendEnv: false };
afterAll(() => rmSync(home, { recursive: true, force: true, maxRetries: 5 }));

await execa(CODEX, ['app-server', 'generate-json-schema', '--experimental', '--out', home], options);
const root = JSON.parse(readFileSync(join(home, 'codex_app_server_protocol.schemas.json'), 'utf8'));
const { alternatives, misread, missent, reaches } = schemaChecker(root);
const named = (name) => root.definitions.v2[name] ?? root.definitions[name];
const messagesOf = (kind) =>
  new Map(named(kind).oneOf.map(({ properties }) => [properties.method.enum[0], properties.params]));
const PARAMS = new Map(
  ['ClientRequest', 'ServerRequest', 'ServerNotification'].flatMap((kind) => [...messagesOf(kind)]),
);

// The schema ties a reply to its request only by name.
const REPLY_NAMES = { [A.configRequirementsRead]: 'ConfigRequirementsReadResponse' };
const replyTo = (method) =>
  named(REPLY_NAMES[method] ?? PARAMS.get(method)?.$ref?.replace(/.*\/(\w+)Params$/, '$1Response'));

const text = z.string();
const oneOf = (...values) => z.enum(values);
const fields = (...names) => z.object(Object.fromEntries(names.map((name) => [name, z.unknown().optional()])));
const ofThread = (shape = {}) => z.object({ threadId: text, ...shape });
const ofItem = (shape) => ofThread({ turnId: text, itemId: text, ...shape });

describe("the app-server's schema", () => {
  test.for([
    ['ClientRequest', methods.CLIENT_REQUESTS],
    ['ClientNotification', methods.CLIENT_NOTIFICATIONS],
    ['ServerRequest', methods.SERVER_REQUESTS],
    ['ServerNotification', methods.SERVER_NOTIFICATIONS],
  ])('has each %s', ([kind, names]) => {
    expect(Object.values(names).filter((method) => !messagesOf(kind).has(method))).toEqual([]);
  });

  const settings = fields('model', 'reasoningEffort', 'serviceTier', 'collaborationMode');
  test.for([
    [A.initialize, z.object({ userAgent: text })],
    [A.configRead, configSchema],
    [A.configRequirementsRead, requirementsSchema],
    [A.hooksList, z.object({ data: z.array(z.object({ hooks: z.array(protocol.hookInfoSchema) })) })],
    [A.threadBackgroundTerminalsList, z.object({ data: z.array(z.unknown()) })],
    [A.threadList, pageSchema],
    [A.threadRead, z.object({ thread: protocol.threadInfoSchema })],
    [A.threadRead, z.object({ thread: threadSchema.extend({ turns: z.array(fields('id', 'items')) }) })],
    [A.threadResume, protocol.openedThreadSchema],
    // A new thread has no mode until its first turn.
    ...[A.threadStart, A.threadFork].map((one) => [one, protocol.openedThreadSchema.omit({ collaborationMode: true })]),
    [A.threadResume, settings],
    [A.turnSettingsUpdate, z.object({ status: oneOf('applied') })],
    [A.mcpServerElicitationRequest, z.object({ action: oneOf('accept'), content: z.unknown().optional() })],
    [A.commandExec, resultSchema],
    [A.skillsList, skillsListSchema],
  ])('has what envhop reads in the reply to %s', ([method, schema]) => {
    expect(misread(schema, replyTo(method))).toEqual([]);
  });

  test.for([
    ...[A.turnStarted, A.turnCompleted].map((method) => [method, ofThread(turnSchema.shape)]),
    ...[A.itemStarted, A.itemCompleted].map((method) => [method, ofThread({ turnId: text, item: itemSchema })]),
    ...[A.hookStarted, A.hookCompleted].map((method) => [method, hookSchema]),
    ...[A.itemCommandExecutionOutputDelta, A.itemFileChangeOutputDelta].map((one) => [one, ofItem({ delta: text })]),
    [A.itemCommandExecutionTerminalInteraction, ofItem({ stdin: text })],
    [A.itemFileChangePatchUpdated, ofItem({ changes: changesSchema })],
    [A.itemAutoApprovalReviewCompleted, ofThread(reviewSchema.shape)],
    [A.itemFileChangeRequestApproval, ofItem({ reason: text.nullish() })],
    [
      A.itemCommandExecutionRequestApproval,
      ofItem(
        fields('kind', 'command', 'cwd', 'reason', 'environmentId', 'networkApprovalContext', 'additionalPermissions')
          .shape,
      ),
    ],
    [A.itemCommandExecutionRequestApproval, fields(...Object.keys(coverableSchema.shape))],
    [A.serverRequestResolved, fields('requestId')],
    [A.threadTokenUsageUpdated, ofThread({ tokenUsage: z.object({ total: usageSchema }) })],
    [A.threadSettingsUpdated, ofThread(settingsSchema.shape)],
    [A.threadStarted, z.object({ thread: threadSchema })],
    [A.turnDiffUpdated, z.object({ diff: text })],
    // From the client.
    [A.threadStart, fields('cwd', 'config', 'environments', 'runtimeWorkspaceRoots')],
    [A.threadFork, ofThread(fields('experimentalPredictionMode', 'ephemeral').shape)],
    [A.commandExec, fields(...Object.keys(gitSchema.shape))],
    [A.threadShellCommand, ofThread({ command: text })],
    ...[A.turnStart, A.threadSettingsUpdate].map((method) => [
      method,
      ofThread(fields('cwd', 'approvalPolicy', 'sandboxPolicy', 'permissions', 'approvalsReviewer').shape),
    ]),
  ])('has what envhop reads in %s', ([method, schema]) => {
    expect(misread(schema, PARAMS.get(method))).toEqual([]);
  });

  const thread = { threadId: 't' };
  const environments = [{ environmentId: 'ssh:h', cwd: '/', runtimeWorkspaceRoots: ['/'] }];
  const run = {
    ...{ id: 'r', eventName: 'preToolUse', handlerType: 'mcpTool', executionMode: 'sync', scope: 'turn', entries: [] },
    ...{ source: 'sessionFlags', sourcePath: '/envhop', displayOrder: 0, statusMessage: 'x', startedAt: 1 },
  };
  const form = { mode: 'form', message: 'x', requestedSchema: { type: 'object', properties: {} }, _meta: {} };
  const image = { type: 'commandExecution', id: 'i', command: 'x', cwd: '/', status: 'completed', commandActions: [] };
  test.for([
    [A.initialize, { clientInfo: { name: 'envhop', version: '1' }, capabilities: { experimentalApi: true } }],
    [A.accountLoginStart, { type: 'apiKey', apiKey: 'k' }],
    [A.configRead, { cwd: '/' }],
    [A.configValueWrite, { keyPath: 'projects', value: {}, mergeStrategy: 'upsert' }],
    [A.environmentAdd, { environmentId: 'ssh:h', execServerUrl: 'ws://', authBearerToken: 't' }],
    [A.environmentInfo, { environmentId: 'ssh:h' }],
    [A.hooksList, { cwds: ['/'] }],
    [A.mcpServerToolCall, { ...thread, server: 'envhop', tool: 'ping' }],
    [A.threadBackgroundTerminalsList, thread],
    [A.threadEnvironmentAttach, { ...thread, turnId: 'u', environmentId: 'ssh:h', cwd: '/' }],
    [A.threadInjectItems, { ...thread, items: [{}] }],
    [
      A.threadList,
      {
        sortKey: 'updated_at',
        sourceKinds: ['cli', 'vscode', 'exec', 'appServer'],
        cwd: '/',
        searchTerm: 'x',
        cursor: 'c',
      },
    ],
    [A.threadRead, thread],
    [A.reviewStart, { ...thread, target: { type: 'commit', sha: 's', title: null } }],
    [A.threadSettingsUpdate, { ...thread, environments }],
    [A.turnSettingsUpdate, { ...thread, turnId: 'u', environments }],
    // To the client.
    [A.hookStarted, { ...thread, turnId: null, run: { ...run, status: 'running' } }],
    [A.hookCompleted, { ...thread, turnId: 'u', run: { ...run, status: 'completed', statusMessage: null } }],
    [A.mcpServerElicitationRequest, { ...thread, turnId: null, serverName: 'envhop', environmentId: null, ...form }],
    [A.serverRequestResolved, { ...thread, requestId: 'r' }],
    [A.warning, { ...thread, message: 'x' }],
  ])('takes the %s that envhop sends', ([method, params]) => {
    expect(missent(params, PARAMS.get(method))).toEqual([]);
  });

  const permissions = {
    sandbox: 'read-only',
    permissions: 'p',
    approvalPolicy: 'never',
    approvalsReviewer: 'auto_review',
  };
  const opening = {
    ...permissions,
    cwd: '/',
    model: 'm',
    modelProvider: 'p',
    config: {},
    runtimeWorkspaceRoots: ['/'],
  };
  const decisions = ['accept', 'acceptForSession', 'decline', 'cancel'];
  test.for([
    [A.threadStart, { ...opening, environments, ephemeral: true, threadSource: 'user' }],
    [A.threadResume, opening],
    [A.threadFork, { ...opening, ephemeral: true, threadSource: 'user' }],
    [
      A.turnStart,
      { environments, outputSchema: {}, cyberAccessProgram: null, input: [{ type: 'localImage', path: '/' }] },
    ],
    [A.itemCompleted, { item: image }],
    [
      A.itemCommandExecutionRequestApproval,
      { environmentId: 'ssh:h', reason: null, command: 'x', availableDecisions: decisions },
    ],
    [A.itemFileChangeRequestApproval, { reason: 'x' }],
  ])('takes the fields that envhop writes into %s', ([method, params]) => {
    expect(missent(params, PARAMS.get(method), { partial: true })).toEqual([]);
  });

  test("has the settings that carry the status line's label", () => {
    const collaborationMode = {
      mode: 'default',
      settings: { model: 'm', reasoning_effort: null, developer_instructions: null },
    };
    const shown = {
      environments,
      collaborationMode,
      effort: null,
      model: 'm',
      serviceTier: null,
      sandboxPolicy: { type: 'readOnly' },
    };
    expect(missent(shown, named('ThreadSettings'), { partial: true })).toEqual([]);
  });

  const typed = (...types) => z.object({ type: oneOf(...types) });
  test.for([
    ['AskForApproval', oneOf('never', 'on-request')],
    ['CommandAction', z.union(['read', 'unknown'].map((type) => typed(type)))],
    ['CommandExecutionApprovalDecision', oneOf(...decisions)],
    ['CommandExecutionSource', oneOf('userShell')],
    ['FileChangeApprovalDecision', oneOf(...decisions)],
    ['GuardianApprovalReviewStatus', oneOf('approved')],
    ['HookEventName', oneOf(...RELAYED_EVENTS, 'preModelRequest')],
    ['HookHandlerType', oneOf('command')],
    ['HookRunStatus', oneOf('blocked', 'stopped', 'failed')],
    ['HookSource', oneOf('sessionFlags', 'plugin')],
    ['HookTrustStatus', oneOf('trusted', 'managed')],
    ['SandboxMode', oneOf('read-only', 'workspace-write', 'danger-full-access')],
    [
      'SandboxPolicy',
      z.union(['readOnly', 'workspaceWrite', 'dangerFullAccess', 'externalSandbox'].map((type) => typed(type))),
    ],
  ])('has the values of %s that envhop goes by', ([name, schema]) => {
    expect(misread(schema, named(name))).toEqual([]);
  });

  test('has no type of item that envhop has not sorted', () => {
    const types = alternatives(named('ThreadItem')).map(({ properties }) => properties.type.enum[0]);
    const acting = itemSchema.options.map(({ shape }) => shape.type.value);
    expect([...new Set(types)].sort()).toEqual([...acting, ...PASSIVE_ITEMS].sort());
  });

  test('has no message with items that would pass unlabelled', () => {
    const holdsItems = (schema) => reaches(schema, named('ThreadItem'));
    const holders = [...PARAMS.keys()].filter(
      (method) => holdsItems(PARAMS.get(method)) || holdsItems(replyTo(method)),
    );
    expect(holders).toContain(A.threadResume);
    expect(holders.filter((method) => !methods.mayHoldItems(method))).toEqual([]);
  });

  test('would show a change', () => {
    const wrong = z.object({ thread: z.object({ gone: text, id: z.number(), name: text }), sandbox: typed('open') });
    expect(misread(wrong, replyTo(A.threadStart))).toEqual([
      '.thread.gone is missing',
      '.thread.id is no number',
      '.thread.name can be absent',
      '.thread.name can be null',
      '.sandbox.type is missing',
    ]);
    expect(missent({ gone: 1, mergeStrategy: 'odd', value: 1 }, PARAMS.get(A.configValueWrite))).toEqual([
      '.keyPath is required',
      '.gone is unknown',
      '.mergeStrategy takes no odd',
    ]);
  });
});

test.for(['', 'exec', 'exec resume', 'exec fork', 'resume', 'fork', 'agents'])(
  'envhop knows each flag and command in the help of `codex %s`',
  async (line) => {
    const command = line.split(' ').filter(Boolean);
    const { stdout: help } = await execa(CODEX, [...command, '--help'], options);
    const asked = [];
    const vocabulary = { isCommand: (_, word) => asked.push(word), valueCount: (_, flag) => asked.push(flag) };
    const read = (...words) => parseArguments([...command, ...words], vocabulary);
    const flags = [...help.matchAll(/^ {2,6}(?:(-\w), )?(--[\w-]+)( <)?/gm)];
    expect(flags).not.toEqual([]);
    for (const [, short, name, takesValue] of flags)
      for (const typed of [short, name].filter(Boolean))
        expect(read(typed, 'Word').flags).toMatchObject([{ name, values: takesValue ? ['Word'] : [] }]);
    for (const [, name] of /^Commands:\n(.*?)\n\n/ms.exec(help)?.[1].matchAll(/^ {2}(\S+)/gm) ?? []) read(name);
    expect(asked).toEqual([]);
  },
);

// It has no schema. The shell runtime's conformance tests compare its answers in detail.
describe('the exec-server', () => {
  const events = [];
  let rpc;
  let hello;
  beforeAll(async () => {
    const child = spawn(CODEX, ['exec-server', '--listen', 'stdio'], { ...options, stdio: ['pipe', 'pipe', 'ignore'] });
    rpc = new Rpc((message) => child.stdin.write(`${message}\n`));
    rpc.handlers = { notification: (method, params) => events.push({ method, ...params }) };
    createInterface(child.stdout).on('line', (message) => rpc.receive(message));
    child.once('exit', () => rpc.close(new Error('The exec-server has ended.')));
    hello = await rpc.request(E.initialize, { clientName: 'envhop' });
    rpc.notify(E.initialized, {});
    return () => void child.stdin.end();
  });

  test('describes itself as envhop expects', () => {
    const { capabilities, executorVersion } = infoSchema.parse(hello.environmentInfo);
    expect(executorVersion).toMatch(/^\d+\.\d+\.\d+/);
    expect(SHOWN_CAPABILITIES.filter((name) => !(name in capabilities))).toEqual([]);
  });

  test('knows each request', async () => {
    const knows = (method) => rpc.request(method, {}).then(Boolean, ({ code }) => code === INVALID_PARAMS);
    expect(await knows('fs/unheardOf')).toBe(false);
    for (const method of Object.values(methods.EXEC_REQUESTS).filter((one) => one !== E.initialize))
      expect(await knows(method), method).toBe(true);
  });

  test("numbers a command's events, and says with -32004 that a file is missing", async () => {
    const cwd = pathToFileURL(home).href;
    await rpc.request(E.processStart, { processId: 'p', argv: ['/bin/echo', 'hi'], cwd, env: {}, tty: false });
    await expect.poll(() => events).toHaveLength(3);
    // They need not arrive in order.
    events.sort((a, b) => a.seq - b.seq);
    expect(events.at(-1).method).toBe(E.processClosed);
    expect(events.map(({ processId, seq }) => `${processId} ${seq}`)).toEqual(['p 1', 'p 2', 'p 3']);
    expect(Object.fromEntries(events.map((event) => [event.method, event]))).toMatchObject({
      [E.processOutput]: { stream: 'stdout', chunk: btoa('hi\n') },
      [E.processExited]: { exitCode: 0, sandboxDenied: false },
    });
    await expect(rpc.request(E.fsReadFile, { path: `${cwd}/missing` })).rejects.toMatchObject({ code: -32004 });
  });
});
