// Runs inside Claude Code, with no Node. It imports only types, and decides nothing:
// it reports each stage of a call to envhop, and obeys.
import type { Element, Elements, Engine, HookWords, On, Outcome, ToolEvent } from './mod-api.ts';
import type { Question, Replies, Reply, Requests } from './protocol.ts';

/** The tools that envhop serves to the model. The launcher declares it above this file's text. */
declare const ENVHOP_TOOLS: readonly string[];

// Claude Code tests a list of names itself. For a regular expression it calls the mod's thread at every such event.
const FILE_TOOLS = ['Read', 'Write', 'Edit', 'NotebookEdit'];
const BUILT_INS = [...FILE_TOOLS, 'Bash', 'Monitor', 'Glob', 'Grep'];
const FOLLOWED = [...BUILT_INS, ...ENVHOP_TOOLS];
/** The attachments that hold a hook's words. `hook_success` has none of a tool's hook, and comes twice for each call. */
const HOOK_ROWS = [
  'async_hook_response',
  'async_hook_response_batch',
  'hook_additional_context',
  'hook_blocking_error',
  'hook_error_during_execution',
  'hook_non_blocking_error',
  'hook_stopped_continuation',
  'hook_system_message',
];
/** What a shadow's path has before the target's own. It starts only where a word does, or a long word would take ages. */
const SHADOW = /(?<![\w./-])[\w./-]*envhop-\w{6}\/files\/\d+\/[^/\s"]+(?=\/)/g;
/** The most that Claude Code allows. A login may wait for the person. */
const TIMEOUT_MS = 600_000;
const FAILED = "Nothing ran: envhop's mod has failed. If that happens again, ask the person to restart envhop claude.";
const UNKNOWN = "envhop's mod failed during this call, so its outcome is unknown. Check before you repeat it.";

/** The tools that each agent is offered. */
const offered = new Map<string | undefined, Set<string>>();
/** By the id of the call. */
const known = new Map<string, Pick<Replies['call'], 'label' | 'about' | 'holding'>>();
/** What the person's hooks have said to the model during a call on a shadow. Claude Code drops it with a result that is replaced. */
const hookWords = new Map<string, string[]>();

async function ask<Name extends keyof Replies>($: Engine, name: Name, request: Requests[Name]): Promise<Reply<Name>> {
  const init = { method: 'POST', socketPath: `${$.plugin.root}.sock`, timeoutMs: TIMEOUT_MS };
  const answers: Record<string, unknown> = {};
  for (;;) {
    const { text } = await $.http.fetch(`http://envhop/${name}`, {
      ...init,
      body: JSON.stringify({ ...request, answers }),
    });
    const reply: Reply<Name> = JSON.parse(text);
    if (!reply.question) return reply;
    answers[JSON.stringify(reply.question)] = await answerTo($, reply.question);
  }
}

function answerTo($: Engine, question: Question): Promise<unknown> {
  if ('tool' in question) return $.tool.check(question);
  // It rejects at Esc.
  return $.ui.ask(question.text, { header: question.header, options: question.options }).catch(() => null);
}

async function labelOf($: Engine, id: string): Promise<string | undefined> {
  if (!known.has(id)) {
    const earlier = await ask($, 'label', { row: { id, session: await $.session.id() } });
    if (!known.has(id)) known.set(id, earlier);
  }
  return known.get(id)?.label;
}

function withLabel({ Box, Text }: Elements, row: Element, label: string): Element {
  const line = Box({ paddingLeft: 2, children: [Text({ dimColor: true, children: [`in ${label}`] })] });
  return Box({ flexDirection: 'column', children: [row, line] });
}

const inputOf = ({ tool: _, tool_use_id: __, agentId: ___, ...input }: ToolEvent) => input;

const withoutShadows = <Value>(value: Value): Value =>
  JSON.parse(JSON.stringify(value), (_, one) => (typeof one === 'string' ? one.replace(SHADOW, '') : one));

const hasShadow = (value: unknown): boolean => /envhop-\w{6}\/files\//.test(JSON.stringify(value ?? ''));

const rowWithTargetPaths = (row: { message: object }) =>
  hasShadow(row.message) ? { ...row, message: withoutShadows(row.message) } : row;

function withTargetPaths(outcome: Outcome): Outcome {
  if (outcome.deny !== undefined) return withoutShadows(outcome);
  if (outcome.isError) return hasShadow(outcome.text) ? { deny: withoutShadows(outcome.text) } : outcome;
  return { result: withoutShadows(outcome.result), context: outcome.context };
}

function keepWords(id: string, said: HookWords): HookWords {
  hookWords.get(id)?.push(...(said.additionalContext ?? []), ...(said.block ? [`A hook objects: ${said.block}`] : []));
  return said;
}

export function register(on: On): void {
  on('tool.offer', { for: 'list' }, (_, e, next) => {
    offered.set(e.agentId, (offered.get(e.agentId) ?? new Set<string>()).add(e.tool));
    return next(e);
  });

  on('tool.call', { tool: FOLLOWED }, async ($, e, next) => {
    const { tool, tool_use_id: id, agentId: agent } = e;
    const pool = offered.get(agent);
    const tools = pool && !BUILT_INS.includes(tool) ? [...pool] : undefined;
    const { deny, input, endsWithStep, ...rest } = await ask($, 'call', { id, tool, agent, input: inputOf(e), tools });
    known.set(id, rest);
    if (deny) return { deny };
    const isOnShadow = Boolean(input?.file_path || input?.notebook_path);
    const words: string[] = [];
    if (isOnShadow) hookWords.set(id, words);
    const seen = await next({ ...e, ...input })
      .catch(async (error: unknown) => {
        await ask($, 'end', { id, hasResult: false });
        throw error;
      })
      .finally(() => hookWords.delete(id));
    const hasResult = seen.deny === undefined && !seen.isError;
    if (hasResult && endsWithStep) return seen;
    const end = await ask($, 'end', { id, hasResult });
    const outcome = isOnShadow ? withTargetPaths(seen) : seen;
    const context = [outcome === seen ? [] : withoutShadows(words), end.deny ?? [], end.context ?? []].flat();
    if (outcome.deny !== undefined) return { deny: [outcome.deny, ...context].join('\n') };
    return context.length > 0 ? { ...outcome, context: [...(outcome.context ?? []), ...context] } : outcome;
  }).catch((_, __, next) => ({ deny: next.called ? UNKNOWN : FAILED }));

  on('tool.check', { tool: FOLLOWED }, async ($, e, next) => {
    const { tool_use_id: id, input } = e;
    const verdict = await next(e);
    if (!id) return verdict;
    const holding = known.get(id)?.holding;
    if (verdict.decision === 'allow' && (holding === 'any' || (holding && e.isReadOnly))) return verdict;
    const facts = { isReadOnly: e.isReadOnly === true, hasPerson: e.approver === 'person' };
    const reply = await ask($, 'check', { id, input, verdict, ...facts });
    if (reply.about) known.set(id, { about: reply.about });
    return reply.deny ? { decision: 'deny', reason: reply.deny } : (reply.verdict ?? verdict);
  }).catch(() => ({ decision: 'deny', reason: FAILED }));

  on('tool.run', { tool: BUILT_INS }, async ($, e, next) => {
    const id = e.tool_use_id;
    const prefix = await $.env.get('CLAUDE_CODE_SHELL_PREFIX');
    const { deny, result, isFileTool } = await ask($, 'run', { id, input: inputOf(e), prefix });
    if (deny) return { deny };
    if (result) return { result };
    const outcome = await next(e);
    if (!isFileTool || outcome.deny !== undefined || outcome.isError) return outcome;
    const sent = await ask($, 'ran', { id });
    return sent.deny ? { deny: sent.deny } : outcome;
  }).catch((_, __, next) => ({ deny: next.called ? UNKNOWN : FAILED }));

  on('classic.PreToolUse', { tool: FILE_TOOLS }, async (_, e, next) => keepWords(e.tool_use_id, await next(e)));
  on('classic.PostToolUse', { tool_name: FILE_TOOLS }, async (_, e, next) => keepWords(e.tool_use_id, await next(e)));
  on('classic.PostToolUseFailure', { tool_name: FILE_TOOLS }, async (_, e, next) =>
    keepWords(e.tool_use_id, await next(e)),
  );

  on('prompt.submit', async ($, e, next) => {
    const { context = [] } = await ask($, 'prompt', {});
    return next(context.length > 0 ? { ...e, context: [...(e.context ?? []), ...context] } : e);
  });

  on('prompt.mention', async ($, e, next) => {
    const { deny, text, path = e.path } = await ask($, 'mention', { mention: e.mention, agent: e.agentId });
    if (text) return { type: null, context: [text] };
    if (!deny) return next({ ...e, path });
    // Not every word after an @ is meant as a file.
    if (/[./]/.test(e.mention)) $.ui.log(`@${e.mention} is not attached. ${deny}`);
    return { deny };
  }).catch(() => ({ deny: FAILED }));

  // A folder that this machine has raises no mention.
  on('prompt.attachment', { type: 'directory' }, async ($, e, next) => {
    const { deny, text } = await ask($, 'listing', { text: e.text });
    if (!deny) return text ? { text } : next(e);
    $.ui.log(`The folder after @ is not attached. ${deny}`);
    return { text: null };
  }).catch(() => ({ text: null }));

  on('prompt.autocomplete', { token: /^@/ }, async ($, e, next) => {
    const { suggestions = [] } = await ask($, 'complete', { start: e.token.slice(1) });
    return { suggestions: [...suggestions, ...(await next(e)).suggestions] };
  });

  on('command.run', { command: 'diff' }, async ($, e, next) => {
    const { label } = await ask($, 'label', {});
    if (label) $.ui.log(`/diff shows local. For ${label}, type !git diff`);
    return next(e);
  });

  on('session.append', { door: 'command' }, async ($, e, next) => {
    const { deny } = JSON.stringify(e.message).includes('"<bash-input>') ? await ask($, 'typed', {}) : {};
    if (deny) $.ui.log(deny);
    return next(e);
  });

  on('session.append', { origin: { tool: FILE_TOOLS } }, (_, e, next) => next(rowWithTargetPaths(e)));
  on('session.append', { door: 'attachment' }, (_, e, next) => next(rowWithTargetPaths(e)));
  on('session.append', { door: 'hook-context', message: { name: HOOK_ROWS } }, (_, e, next) =>
    next(rowWithTargetPaths(e)),
  );
  on('session.append', { door: 'hook-context', message: { type: ['user', 'system'] } }, (_, e, next) =>
    next(rowWithTargetPaths(e)),
  );

  on('session.load', async ($, e, next) => {
    const loaded = await next(e);
    const { message } = e.id && e.messages && !loaded.skip ? await ask($, 'rewind', {}) : {};
    if (message) $.ui.log(message);
    return loaded;
  });

  // `next` comes first: while a label is fetched the row may be drawn anew, after which it would throw.
  on('ui.render', { component: 'ToolUse', props: { tool: BUILT_INS } }, async ($, e, next) => {
    const [elements, row] = [$.ui.resolve(e), await next(e)];
    const label = await labelOf($, e.props.tool_use_id).catch(() => undefined);
    return label ? withLabel(elements, row, label) : row;
  });

  on('ui.render', { component: 'ToolGroup' }, async ($, e, next) => {
    const [elements, row] = [$.ui.resolve(e), await next(e)];
    const calls = e.props.calls.filter(({ tool }) => BUILT_INS.includes(tool));
    const found = await Promise.all(calls.map((call) => labelOf($, call.tool_use_id))).catch(() => []);
    const names = [...new Set(found.map((label) => label ?? 'local'))].join(' and ');
    return found.some(Boolean) ? withLabel(elements, row, names) : row;
  });

  on('ui.render', { component: 'Ask' }, async ($, e, next) => {
    const about = known.get(e.props.tool_use_id)?.about;
    if (!about) return next(e);
    const { Box, Text } = $.ui.resolve(e);
    return Box({ flexDirection: 'column', children: [Text({ bold: true, children: [about] }), await next(e)] });
  });
}
