import type { Command } from '../command.ts';
import { guard } from '../guard.ts';

/** Except for its help, `bin.cjs` starts the guard without loading commander. */
export function declare(command: Command): void {
  command
    .description(
      "Judges a worker's tool call, given as a PreToolUse event on stdin. It allows with exit 0 and silence, and " +
        "denies with exit 2 and the reason on stderr. It denies a push to any branch but the worker's own, force, " +
        'tags, deleting branches, merging pull requests, and a base other than the integration branch. ' +
        'It catches mistakes, and is no sandbox.',
    )
    .usage('[--git-pre-push [REMOTE URL]]')
    .argument('[words...]')
    .option('--git-pre-push', 'Judge the lines that git gives a pre-push hook instead')
    .passesWordsOn()
    .examples(`echo '{"tool_name":"Bash","tool_input":{"command":"git push -f"}}' | envhop guard`)
    .runs(guard);
}
