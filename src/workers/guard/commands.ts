import { posix } from 'node:path';
import { type Command, isKnown, type ScriptFile, UnreadableError } from '../../policy/shell/events.ts';
import { isFollowed } from '../../policy/shell/programs.ts';
import { commandsIn } from '../../policy/shell/walk.ts';
import { Denial } from './denial.ts';
import { judgeEnvhop } from './envhop.ts';
import { judgeGit } from './git.ts';
import { judgeGh } from './github.ts';
import { type Context, Repository } from './repository.ts';

/** Programs for which `git push` among the arguments is only text. Any other is taken to run it. */
const ONLY_MENTIONS =
  /^(echo|printf|:|true|false|test|\[|[ef]?grep|rg|ag|man|info|tldr|help|which|type|ls|cat|logger)$/;
/** Also as npx and node are given it. */
const ENVHOP = /^envhop(\.cjs|@.*)?$/;
const MAX_SCRIPTS = 64;

export async function judgeCommandLine(text: string, cwd: string, context: Context): Promise<void> {
  let scripts = 0;
  try {
    for (const event of commandsIn(text, cwd, context.view.home)) {
      if (event.kind === 'command') await judgeCommand(event, context);
      else if (event.route.length === 0 && ++scripts <= MAX_SCRIPTS) await supply(event, context);
    }
  } catch (error) {
    if (!(error instanceof UnreadableError)) throw error;
    throw new UnreadableDenial(
      `the command cannot be read: ${error.message}`,
      'correct it, or split it into simpler ones',
    );
  }
}

export class UnreadableDenial extends Denial {}

async function judgeCommand(command: Command, context: Context): Promise<void> {
  const { program, args, cwd } = command;
  const repository = new Repository(context, command, ['-C', cwd]);
  if (program === 'git') return judgeGit(command, args, context);
  if (/^git-(push|tag|branch|send-pack)$/.test(program)) return judgeGit(command, [program.slice(4), ...args], context);
  if (program === 'gh') return judgeGh(args, repository, context);
  if (ENVHOP.test(program)) await judgeEnvhop(command, context);
  // As in `$GIT push`.
  if (!isKnown(program) && args.includes('push')) await judgeGit(command, args, context);
  if (isFollowed(program) || ONLY_MENTIONS.test(program)) return;
  const start = args
    .map((arg) => posix.basename(arg))
    .findIndex((name) => /^(git|gh|sh|bash)$/.test(name) || ENVHOP.test(name));
  if (start >= 0 && start < args.length - 1) command.runs = { script: '"$@"', args: args.slice(start), cwd };
}

async function supply(script: ScriptFile, { view }: Context): Promise<void> {
  const text = await view.read(script.path);
  if (text === undefined || text.includes('\0')) return;
  script.text = text;
  // A project's script may be too large to follow, or written for zsh. That matters only if it pushes.
  script.lenient = !/\bgit\b.*\bpush\b/.test(text);
}
