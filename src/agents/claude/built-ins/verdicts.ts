// Whether a built-in tool's call may run in a target. Claude Code itself judges the same call in the local project, so
// its rules and modes mean what they mean here. Only its saved allow rules are held back.
import { posix } from 'node:path';
import { quote } from '../../../base/quote.ts';
import { visibleLine } from '../../../base/visible.ts';
import { saveCommandRule } from '../../../policy/command-rules.ts';
import { plainCommands } from '../../../policy/shell/plain.ts';
import { absoluteIn, isInside, type Site, standInFor } from '../path-rules.ts';
import { denial, partsOf, type Rules } from '../rules.ts';
import { isRemembered, scopeOf, type TrustedTargets } from '../trusted-targets.ts';
import type { Call } from './calls.ts';
import { type Requests, type Step, type Verdict, verdictSchema } from './protocol.ts';

/** Yields what the mod has to find out. */
export type Deciding<Result = Verdict> = AsyncGenerator<Step, Result, unknown>;

type Case = Requests['check'];

/** A way to say yes that also spares the next question. */
interface Offer {
  readonly label: string;
  accept(): unknown;
}

const ALLOW: Verdict = { decision: 'allow' };
/** Longer commands go to Claude Code's own prompt, which is made to show them. */
const MAX_SHOWN = 400;
const MAX_PARTS = 12;

export async function* query(tool: string, input: Record<string, unknown>): Deciding {
  return verdictSchema.parse(yield { query: { tool, input } });
}

export class Verdicts {
  /** Folders, after their target and its identity, in which the person has allowed reading for this run. */
  readonly #readable: string[] = [];

  constructor(private readonly trusted: TrustedTargets) {}

  async *decide(call: Call, seen: Case, rules: Rules): Deciding {
    if (seen.verdict.decision === 'deny') return seen.verdict;
    const site = call.site ?? {};
    return yield* typeof seen.input.command === 'string'
      ? this.#command(call, seen, site, rules)
      : this.#file(call, seen, site, rules);
  }

  async *#command(call: Call, seen: Case, site: Site, rules: Rules): Deciding {
    const { place, mode } = call;
    const command = String(seen.input.command);
    const judge = (text: string) => query(call.tool, { ...seen.input, command: inProject(text, site) });
    const atRoot = inProject(command, site) === command ? seen.verdict : yield* judge(command);
    if (atRoot.decision === 'deny') return atRoot;
    // Claude Code's own shell has not followed the thread's `cd`.
    const below = site.cwd !== site.root && (yield* judge(`cd ${quote(site.cwd ?? '.')} && ${command}`));
    if (below && below.decision === 'deny') return below;
    if (seen.verdict.hook) return seen.verdict.decision === 'ask' ? seen.verdict : ALLOW;
    const ruled = [seen.verdict, atRoot, below].find((one) => one && one.decision === 'ask' && one.rule);
    if (ruled) return this.#ask(call, `The rule ${ruled.rule} asks for this.`);

    const here = below && atRoot.decision !== 'allow' ? below : atRoot;
    const isAllowedHere = here.decision === 'allow';
    const needsNoRule = !here.rule || seen.isReadOnly || mode === 'bypassPermissions';
    if (isAllowedHere && (needsNoRule || !rules.holdsBack('Bash') || rules.covers(command))) return ALLOW;

    const parts = partsOf(command) ?? [];
    const open = parts.filter((part) => !rules.covers(part) && !isRemembered(place, part));
    const isFree = ({ decision, rule }: Verdict) => decision === 'allow' && !rule;
    if (open.length < parts.length && (open.length === 0 || isFree(yield* judge(open.join(' && '))))) return ALLOW;
    if (mode === 'auto' && !isAllowedHere && seen.verdict.decision === 'ask') return seen.verdict;
    if (!canOffer(call, seen, rules) || command.length > MAX_SHOWN) return this.#ask(call);

    const prefixes: (string[] | undefined)[] = [];
    for (const part of open.length > MAX_PARTS ? [] : open)
      if (!isFree(yield* judge(part))) prefixes.push(prefixOf(part));
    const offers = isAllowedHere ? [this.#offerSavedRules(call)] : [];
    if (prefixes.length > 0 && prefixes.every((prefix) => prefix !== undefined)) {
      const names = [...new Set(prefixes.map((prefix) => `${quote(...prefix)} *`))].join(', ');
      offers.unshift({
        label: `Yes, and don't ask again in ${place.target.id} for: ${visibleLine(names)}`,
        async accept() {
          for (const prefix of prefixes) await saveCommandRule(scopeOf(place), prefix);
        },
      });
    }
    if (offers.length === 0) return this.#ask(call);
    return yield* choose(call, `Run this in ${place.target.id}?\n\n${visibleLine(command)}`, offers);
  }

  async *#file(call: Call, seen: Case, site: Site, rules: Rules): Deciding {
    const { tool, place, mode, file } = call;
    const isRead = !/Edit|Write/.test(tool);
    const given = file ? [file.shadow.path, file.entry.realPath] : [String(seen.input.path ?? '.')];
    const paths = [...new Set(given.map((path) => absoluteIn(site, path)))];
    const key = pathKeyOf(tool);
    const verdicts: Verdict[] = [];
    for (const path of paths) verdicts.push(yield* query(tool, { ...seen.input, [key]: standInFor(path, site) }));
    const denied = verdicts.find(({ decision }) => decision === 'deny');
    if (denied) return { decision: 'deny', reason: `[${place.target.id}] ${denial(denied.rule)}` };
    const own = rules.judgePaths(isRead ? 'read' : 'edit', paths, site);
    if (own?.verdict === 'deny') return { decision: 'deny', reason: `[${place.target.id}] ${denial(own.rule)}` };
    if (seen.verdict.hook && seen.verdict.decision === 'ask') return seen.verdict;
    const asking = own?.rule ?? verdicts.find(({ decision, rule }) => decision === 'ask' && rule)?.rule;
    if (asking) return this.#ask(call, `The rule ${asking} asks for this.`);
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
    if (!isRead || !canOffer(call, seen, rules)) return this.#ask(call);

    const folders = paths.map((path) => (file ? posix.dirname(path) : path));
    const offer = {
      label: `Yes, allow reading from ${visibleLine(folders.join(' and '))} in ${place.target.id} during this session`,
      accept: () => this.#readable.push(...folders.map((folder) => where + folder)),
    };
    return yield* choose(call, `Read this in ${place.target.id}?\n\n${visibleLine(paths.join(' → '))}`, [offer]);
  }

  #offerSavedRules({ place }: Call): Offer {
    return {
      label: `Yes, and always use my saved allow rules in ${place.target.id}`,
      accept: () => this.trusted.add(place, { always: true }),
    };
  }

  /** In a mod's question Claude Code offers to save no rule, which would hold on this machine too. */
  #ask(call: Call, why = 'Saved allow rules hold there only once the person has accepted them.'): Verdict {
    call.wasAsked = true;
    const reason = `[${call.place.target.id}] ${call.tool} needs the person's approval. ${why}`;
    return { decision: call.mode === 'dontAsk' ? 'deny' : 'ask', reason };
  }
}

export const pathKeyOf = (tool: string): string =>
  tool === 'NotebookEdit' ? 'notebook_path' : /^(Glob|Grep)$/.test(tool) ? 'path' : 'file_path';

/** envhop's own question would pass by a PermissionRequest hook. */
const canOffer = ({ mode }: Call, { hasPerson }: Case, rules: Rules): boolean =>
  hasPerson && mode !== 'dontAsk' && mode !== 'plan' && !rules.hasPermissionHook;

async function* choose(call: Call, question: string, offers: readonly Offer[]): Deciding {
  const options = ['Yes', ...offers.map(({ label }) => label), 'No'];
  const answer = yield { question, header: call.tool, options };
  const offer = offers.find(({ label }) => label === answer);
  await offer?.accept();
  if (offer || answer === 'Yes') return ALLOW;
  const said =
    typeof answer === 'string' && answer !== 'No' ? `They said: ${answer}` : 'Stop, and wait for their word.';
  return { decision: 'deny', reason: `[${call.place.target.id}] Nothing ran: the person declined. ${said}` };
}

/** Makes the paths of the thread's folder read as those of the local project. */
function inProject(command: string, { root }: Site): string {
  if (!root || root === '/') return command;
  const inRoot = new RegExp(`(?<=^|[\\s='"<>])${root.replace(/[^\w/]/g, '\\$&')}(?=$|[\\s/'";|&)])`, 'g');
  return command.replace(inRoot, (_, at: number) => {
    const isQuoted = /['"]/.test(command[at - 1] ?? '');
    return isQuoted ? process.cwd() : quote(process.cwd());
  });
}

/** A program and its subcommand or script. After a flag anything may follow, so then it is the whole command. */
function prefixOf(part: string): string[] | undefined {
  const [words] = plainCommands(part) ?? [];
  return words && /^[a-z./]/i.test(words[1] ?? '') ? words.slice(0, 2) : words;
}
