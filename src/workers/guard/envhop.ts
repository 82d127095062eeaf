// envhop's own commands, as a worker may use them.
import { posix } from 'node:path';
import { type Command, isKnown } from '../../policy/shell/events.ts';
import { readOptions } from '../../policy/shell/options.ts';
import { resolvePath } from '../../policy/shell/scope.ts';
import { Denial, merging } from './denial.ts';
import type { Context } from './repository.ts';
import { outsideWorktree, placeOfFolder, type Territory } from './territory.ts';

/** Commands that act on other workers, or on what they use, with the subcommands that are harmless. */
const RESTRICTED: ReadonlyMap<string, RegExp | undefined> = new Map([
  ['worker', /^(status|log|diff|path|env|wait)$/],
  ['sandbox', /^(ls|list)$/],
  // Any other word is a target to list.
  ['jobs', /^(?!(end|detach|forget)$)/],
  ...'rm clean disconnect switch allow deny revoke codex claude opencode'
    .split(' ')
    .map((verb) => [verb, undefined] as const),
]);

/** These work on the project around the current folder. */
const SYNCS = /^(push|pull|undo|run)$/;

export async function judgeEnvhop(command: Command, context: Context): Promise<void> {
  const { args } = command;
  const [verb = '', ...rest] = args.slice(0, args.includes('--') ? args.indexOf('--') : undefined);
  const isJudged = !isKnown(verb) || RESTRICTED.has(verb) || SYNCS.test(verb) || verb === 'land' || verb === 'cp';
  const asksForHelp = /^([a-z]+ )?(-h|--help)$/.test(rest.join(' '));
  const territory = isJudged && !asksForHelp && (await context.territory());
  if (!territory) return;
  if (verb === 'land') return judgeLand(rest);
  if (verb === 'cp') return judgeCopy(rest, command, territory, context);
  if (SYNCS.test(verb)) return judgeSync(verb, rest, command, territory, context);
  const subcommand = rest.find((word) => !word.startsWith('-')) ?? '';
  if (isKnown(subcommand) && RESTRICTED.get(verb)?.test(subcommand)) return;
  const how = ['envhop', verb, ...(RESTRICTED.get(verb) ? [subcommand] : [])].join(' ');
  throw new Denial(
    `\`${how}\` is for the coordinator`,
    'ask for it under questions in your handoff, or end with BLOCKED',
  );
}

function judgeLand(args: readonly string[]): void {
  const valued = '--brief --ready --pr --fence --approve --verify --rewritten';
  const { has } = readOptions(args, { valued, anywhere: true });
  if (!has('--check') || has('--send-back') || !args.every(isKnown)) throw merging('`envhop land`');
  if (has('--verify')) throw new Denial('`envhop land --verify` runs a command unguarded', 'run your check by itself');
}

async function judgeSync(verb: string, args: readonly string[], command: Command, own: Territory, context: Context) {
  const how = `\`envhop ${verb}\``;
  const place = command.route.length > 0 ? 'unknown' : await placeOfFolder(command.cwd, own, context);
  if (place === 'foreign' || place === 'unknown') throw outsideWorktree(`${how}, from this folder,`, own);
  const { operands, has } = readOptions(args, { valued: '--ours --theirs', anywhere: true });
  // A run is remembered with its project, which may be the user's.
  if (has('--attach') && operands.length > 0) throw new Denial(`${how} may be another's run`, 'use --attach alone');
  if (verb === 'run') return;
  for (const location of operands) {
    if (isKnown(location) && (await split(location))?.target === undefined) continue;
    throw new Denial(
      `${how} with a path may reach another's checkout`,
      'name only the target, which gives you a copy of your own',
    );
  }
}

async function judgeCopy(args: readonly string[], { cwd }: Command, own: Territory, context: Context): Promise<void> {
  const destination = args.findLast((word) => !word.startsWith('-')) ?? '';
  const { target, path = destination } = (await split(destination)) ?? {};
  const isHere = target === undefined || target.hops.length === 0;
  const full = resolvePath(cwd, path);
  // The destination itself may not exist yet.
  const folders = isHere ? [full, posix.dirname(full)] : [];
  const places = await Promise.all(folders.map((folder) => placeOfFolder(folder, own, context)));
  const isForeign = isHere ? places.find((place) => place !== 'none') === 'foreign' : /-workers(\/|$)/.test(path);
  if (isForeign) throw outsideWorktree('`envhop cp`', own);
}

/** `undefined` for a target with no path. */
async function split(location: string) {
  const { splitLocation } = await import('../../hops/location.ts');
  try {
    return splitLocation(location);
  } catch {
    // It names no path, or envhop will refuse it too.
    return undefined;
  }
}
