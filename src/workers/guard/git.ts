import { type Command, isKnown, UNKNOWN } from '../../policy/shell/events.ts';
import { readOptions } from '../../policy/shell/options.ts';
import { commandsIn } from '../../policy/shell/walk.ts';
import { confineGit } from './confine-git.ts';
import { Denial, deleting, PUSH_OWN_BRANCH, tagging, unresolved } from './denial.ts';
import { readInvocation } from './git-invocation.ts';
import { judgePush } from './push.ts';
import type { Context, Repository } from './repository.ts';
import { noteSwitch } from './switches.ts';

/** An alias cannot replace a built-in command, so these need no look-up. */
const BUILT_IN = new Set(
  `add am apply bisect blame branch cat-file checkout cherry-pick clean clone commit config describe diff fetch grep
  help http-push init log ls-files ls-remote merge merge-base mv pull push rebase reflog remote reset restore rev-list
  rev-parse revert rm send-pack show stash status submodule subtree switch symbolic-ref tag update-ref worktree`.split(
    /\s+/,
  ),
);

const MAX_ALIASES = 16;

export async function judgeGit(command: Command, gitArgs: readonly string[], context: Context, depth = 0) {
  const invocation = readInvocation(command, gitArgs, context);
  const { words, repository } = invocation;
  const [verb, ...args] = words;
  if (verb === undefined) return;
  if (!isKnown(verb)) {
    // As in `git $OPTIONS status`.
    if (!BUILT_IN.has(args[0] ?? '')) throw unresolved('which git command this is');
    await judgeGit({ ...command, cwd: UNKNOWN }, args, context, depth);
  } else if (BUILT_IN.has(verb)) {
    await judgeVerb(verb, args, repository);
    await confineGit(command, invocation, context);
    noteSwitch(verb, args, repository);
    if (verb === 'config') noteSetting(args, context);
    command.runs = scriptOf(verb, args, command.cwd);
    if (command.captured) command.output = await outputOf(words.join(' '), repository);
  } else {
    const alias = (await repository.settings()).get(`alias.${verb.toLowerCase()}`);
    if (alias === undefined || depth === MAX_ALIASES) return confineGit(command, invocation, context);
    if (alias.startsWith('!')) {
      command.runs = { script: `${alias.slice(1)} "$@"`, args, cwd: (await repository.root()) ?? UNKNOWN };
      return;
    }
    const [expanded] = commandsIn(`git ${alias}`);
    const options = gitArgs.slice(0, gitArgs.length - words.length);
    if (expanded?.kind === 'command')
      await judgeGit(command, [...options, ...expanded.args, ...args], context, depth + 1);
  }
}

async function judgeVerb(verb: string, args: readonly string[], repository: Repository): Promise<void> {
  if (verb === 'push') return judgePush(args, repository);
  if (verb === 'send-pack' || verb === 'http-push' || (verb === 'subtree' && args.includes('push'))) {
    throw new Denial(`\`git ${verb}\` pushes past the guard's checks`, PUSH_OWN_BRANCH);
  }
  const { operands, has } = readOptions(args, {
    valued:
      `-u --sort --format --set-upstream-to ${verb === 'branch' ? '' : '-m -F --message --file --local-user'}`.trim(),
    flags: '--delete --list --contains --no-contains --merged --no-merged --points-at --verify --help',
    anywhere: true,
  });
  if (has('-h', '--help')) return;
  const deletes = has('-d', '-D', '--delete');
  const filters = ['--contains', '--no-contains', '--merged', '--no-merged', '--points-at'];
  const lists = operands.length === 0 || has('-l', '--list', '-n', '-v', '--verify', ...filters);
  if (verb === 'tag' && (deletes || !lists)) throw tagging('`git tag`');
  if (verb === 'branch' && deletes) throw deleting('`git branch`');
  if (verb === 'update-ref' && operands[0]?.startsWith('refs/tags/')) throw tagging('`git update-ref`');
  if (verb === 'update-ref' && deletes && operands[0]?.startsWith('refs/heads/')) throw deleting('`git update-ref`');
}

function noteSetting(args: readonly string[], { settings }: Context): void {
  const { operands } = readOptions(args, { valued: '-f --file --type' });
  const [key, value] = operands[0] === 'set' ? readOptions(operands.slice(1), {}).operands : operands;
  if (key && value !== undefined) settings.set(key.toLowerCase(), value);
}

/** The shell text that some git commands are given to run. */
function scriptOf(verb: string, args: readonly string[], cwd: string): Command['runs'] {
  if (verb === 'bisect' && args[0] === 'run') return { script: '"$@"', args: args.slice(1), cwd };
  if (verb === 'submodule' && args.includes('foreach')) {
    const { operands } = readOptions(args.slice(args.indexOf('foreach') + 1), {});
    return { script: operands.join(' '), args: [], cwd: UNKNOWN };
  }
  if (verb !== 'rebase') return undefined;
  const scripts = readOptions(args, { valued: '-x --exec', flags: '--edit-todo', anywhere: true }).all('-x', '--exec');
  return { script: scripts.join('\n'), args: [], cwd: UNKNOWN };
}

/** Answers the usual ways of asking for the branch and the root, as in `git push origin "$(git branch --show-current)"`. */
async function outputOf(line: string, repository: Repository): Promise<string | undefined> {
  if (line === 'rev-parse --show-toplevel') return repository.root();
  if (/^(branch --show-current|(rev-parse --abbrev-ref|symbolic-ref( -q| --quiet)? --short( -q)?) HEAD)$/.test(line)) {
    return repository.branch();
  }
  return line === 'rev-parse HEAD' ? repository.ask('rev-parse', 'HEAD') : undefined;
}
