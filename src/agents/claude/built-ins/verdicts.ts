// Whether a built-in tool's call may run in a target. Claude Code itself judges the same call in the local project, so
// its rules and modes mean what they mean here. Only its saved allow rules are held back.

import { posix } from 'node:path';
import { quote } from '../../../base/quote.ts';
import { visibleLine } from '../../../base/visible.ts';
import { saveCommandRule } from '../../../policy/command-rules.ts';
import { plainCommands } from '../../../policy/shell/plain.ts';
import type { Place } from '../../../threads/place.ts';
import { TOOL_PREFIX } from '../names.ts';
import { absoluteIn, isInside, standInFor } from '../path-rules.ts';
import { denial, partsOf, type Rules } from '../rules.ts';
import { isRemembered, scopeOf, type TrustedTargets } from '../trusted-targets.ts';
import type { Call } from './calls.ts';
import { isInOrdinaryFolder, type Judge, verdictInProject, verdictsByPaths } from './command-verdicts.ts';
import type { Requests, Verdict } from './protocol.ts';
import type { Questions } from './questions.ts';

interface Case {
  readonly call: Call;
  /** What Claude Code made of the call as it is. */
  readonly seen: Requests['check'];
  readonly rules: Rules;
  readonly questions: Questions;
}

/** A way to say yes that also spares the next question. */
interface Offer {
  readonly label: string;
  accept(): unknown;
}

const ALLOW: Verdict = { decision: 'allow' };
/** Longer commands go to Claude Code's own prompt, which is made to show them. */
const MAX_SHOWN = 400;
const MAX_PARTS = 12;

export class Verdicts {
  /** Folders, after their target and its identity, in which the person has allowed reading for this run. */
  readonly #readable: string[] = [];

  constructor(private readonly trusted: TrustedTargets) {}

  async decide(judged: Case): Promise<Verdict> {
    const { verdict, input } = judged.seen;
    if (verdict.decision === 'deny') return verdict;
    return typeof input.command === 'string' ? this.#command(judged, input.command) : this.#file(judged);
  }

  async #command(judged: Case, command: string): Promise<Verdict> {
    const { call, seen, rules } = judged;
    const { place, mode, site = {} } = call;
    const judge = judgeFor(judged);
    const here = verdictInProject(command, site, judge, seen.isReadOnly);
    const all = [seen.verdict, here, ...(rules.hasPathRules ? verdictsByPaths(command, site, judge) : [])];
    const denied = all.find(({ decision }) => decision === 'deny');
    if (denied) return { decision: 'deny', reason: `[${place.target.id}] ${denial(denied.rule)}` };
    if (seen.verdict.hook && seen.verdict.decision === 'ask') return seen.verdict;
    const asking = all.find(({ decision, rule }) => decision === 'ask' && rule);
    if (asking) return ask(call, `The rule ${asking.rule} asks for this.`);
    if (seen.verdict.hook) return ALLOW;

    const isAllowedHere = here.decision === 'allow';
    const needsNoRule = !here.rule || seen.isReadOnly || mode === 'bypassPermissions';
    if (isAllowedHere && (needsNoRule || !rules.holdsBack(call.tool) || rules.covers(command))) return ALLOW;

    const parts = partsOf(command) ?? [];
    const open = parts.filter((part) => !rules.covers(part) && !isRemembered(place, part));
    const isFree = (text: string) => {
      const { decision, rule } = verdictInProject(text, site, judge, false);
      return decision === 'allow' && !rule;
    };
    if (open.length < parts.length && (open.length === 0 || isFree(open.join(' && ')))) return ALLOW;
    // Auto mode takes a command to start in the project, and lets one pass that changes only files there.
    const isForAutoMode = mode === 'auto' && isInOrdinaryFolder(site);
    if (isForAutoMode && !isAllowedHere && seen.verdict.decision === 'ask') return seen.verdict;
    const why = isAllowedHere ? HELD_BACK : undefined;
    if (!canOffer(judged) || command.length > MAX_SHOWN) return ask(call, why);

    const prefixes = open.length > MAX_PARTS ? [] : open.filter((part) => !isFree(part)).map(prefixOf);
    const offers = [offerPrefixes(place, prefixes) ?? [], isAllowedHere ? this.#offerSavedRules(call) : []].flat();
    if (offers.length === 0) return ask(call);
    return choose(judged, `Run this in ${place.target.id}?\n\n${visibleLine(command)}`, offers);
  }

  async #file(judged: Case): Promise<Verdict> {
    const { call, seen, rules, questions } = judged;
    const { tool, place, mode, file, site = {} } = call;
    const isRead = !/Edit|Write/.test(tool);
    const given = file ? [file.shadow.path, file.entry.realPath] : [String(seen.input.path ?? '.')];
    const paths = [...new Set(given.map((path) => absoluteIn(site, path)))];
    const verdicts = paths.map((path) =>
      questions.verdictOn(tool, { ...seen.input, [pathKeyOf(tool)]: standInFor(path, site) }),
    );
    const own = rules.judgePaths(isRead ? 'read' : 'edit', paths, site);
    const denied = verdicts.find(({ decision }) => decision === 'deny') ?? (own?.verdict === 'deny' && own);
    if (denied) return { decision: 'deny', reason: `[${place.target.id}] ${denial(denied.rule)}` };
    if (seen.verdict.hook && seen.verdict.decision === 'ask') return seen.verdict;
    const asking = own?.rule ?? verdicts.find(({ decision, rule }) => decision === 'ask' && rule)?.rule;
    if (asking) return ask(call, `The rule ${asking} asks for this.`);
    if (seen.verdict.hook) return ALLOW;

    const isInRoot = paths.every((path) => isInside(site.root ?? '', path));
    const isAllowedHere = verdicts.every(({ decision }) => decision === 'allow');
    const isByRule = verdicts.some(({ rule }) => rule);
    const isByMode = mode === 'bypassPermissions' || (isInRoot && (isRead || mode === 'acceptEdits' || !isByRule));
    const holds = verdicts.every(({ rule }) => rule && rules.holds(rule));
    if (isAllowedHere && (isByMode || holds)) return ALLOW;
    const where = `${place.target.id} ${place.identity} `;
    const isReadable = (path: string) => this.#readable.some((folder) => isInside(folder, where + path));
    if (isRead && paths.every(isReadable)) return ALLOW;
    if (mode === 'auto' && !isAllowedHere && seen.verdict.decision === 'ask') return seen.verdict;
    if (!isRead || !canOffer(judged)) return ask(call, isAllowedHere && isByRule ? HELD_BACK : undefined);

    const folders = paths.map((path) => (file ? posix.dirname(path) : path));
    const offer = {
      label: `Yes, allow reading from ${visibleLine(folders.join(' and '))} in ${place.target.id} during this session`,
      accept: () => this.#readable.push(...folders.map((folder) => where + folder)),
    };
    return choose(judged, `Read this in ${place.target.id}?\n\n${visibleLine(paths.join(' → '))}`, [offer]);
  }

  #offerSavedRules({ place }: Call): Offer {
    return {
      label: `Yes, and always use my saved allow rules in ${place.target.id}`,
      accept: () => this.trusted.add(place, { always: true }),
    };
  }
}

/** Claude Code's own prompt would offer to stop asking about the tool in every target, which envhop does not honour. */
export async function askAboutEnvhopTool(judged: Case): Promise<Verdict> {
  const { call, seen } = judged;
  if (!call.approval || !canOffer(judged) || seen.verdict.decision !== 'ask') return seen.verdict;
  const { question, savedFor: place } = call.approval;
  const { cmd = '', environment_id: _, ...others } = seen.input;
  const shown = [String(cmd), ...Object.entries(others).map(([name, value]) => `${name}: ${JSON.stringify(value)}`)];
  const prefixes = partsOf(String(cmd))
    ?.filter((part) => !isRemembered(place, part))
    .map(prefixOf);
  const offer = place && prefixes && shown.join().length <= MAX_SHOWN && offerPrefixes(place, prefixes);
  if (!offer) return { decision: 'ask', reason: `${question}.` };
  return choose(judged, [question, '', ...shown.map((line) => visibleLine(line))].join('\n'), [offer]);
}

const HELD_BACK = 'Saved allow rules hold only in a target for which they were accepted.';

export const pathKeyOf = (tool: string): string =>
  tool === 'NotebookEdit' ? 'notebook_path' : /^(Glob|Grep)$/.test(tool) ? 'path' : 'file_path';

function judgeFor({ call, seen, questions }: Case): Judge {
  const judge: Judge = (command) =>
    command === seen.input.command ? seen.verdict : questions.verdictOn(call.tool, { ...seen.input, command });
  if (!seen.isReadOnly || (call.mode !== 'auto' && call.mode !== 'plan')) return judge;
  // In these modes Claude Code says ask even to `pwd`, and lets read-only commands through at a later stage. So one to
  // which it has no other objection is allowed.
  const { reason: usual } = judge('pwd');
  return (command) => {
    const verdict = judge(command);
    return verdict.decision === 'ask' && !verdict.rule && usual && verdict.reason === usual ? ALLOW : verdict;
  };
}

/** In a mod's question Claude Code offers to save no rule, which would hold on this machine too. */
function ask(call: Call, why = ''): Verdict {
  call.wasAsked = true;
  const reason = `[${call.place.target.id}] ${call.tool} needs approval. ${why}`.trim();
  return { decision: call.mode === 'dontAsk' ? 'deny' : 'ask', reason };
}

/** envhop's own question would pass by a PermissionRequest hook. */
const canOffer = ({ call: { mode }, seen, rules }: Case): boolean =>
  seen.hasPerson && mode !== 'dontAsk' && mode !== 'plan' && !rules.hasPermissionHook;

async function choose({ call, questions }: Case, question: string, offers: readonly Offer[]): Promise<Verdict> {
  // Claude Code cuts a header at twelve characters.
  const header = call.tool.replace(TOOL_PREFIX, '');
  const answer = questions.choose(header, question, ['Yes', ...offers.map(({ label }) => label), 'No']);
  const offer = offers.find(({ label }) => label === answer);
  await offer?.accept();
  if (offer || answer === 'Yes') return ALLOW;
  const said = answer && answer !== 'No' ? `They said: ${answer}` : 'Stop, and wait for their word.';
  return { decision: 'deny', reason: `[${call.place.target.id}] Nothing ran: the person declined. ${said}` };
}

function offerPrefixes(place: Place, prefixes: readonly (string[] | undefined)[]): Offer | undefined {
  if (prefixes.length === 0 || !prefixes.every((prefix) => prefix !== undefined)) return undefined;
  const names = [...new Set(prefixes.map((prefix) => `${quote(...prefix)} *`))].join(', ');
  return {
    label: `Yes, and don't ask again in ${place.target.id} for: ${visibleLine(names)}`,
    async accept() {
      for (const prefix of prefixes) await saveCommandRule(scopeOf(place), prefix);
    },
  };
}

/** A program and its subcommand or script. After a flag anything may follow, so then it is the whole command. */
function prefixOf(part: string): string[] | undefined {
  const [words] = plainCommands(part) ?? [];
  return words && /^[a-z./]/i.test(words[1] ?? '') ? words.slice(0, 2) : words;
}
