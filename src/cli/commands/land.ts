import { type Command, repeatable } from '../command.ts';
import { type Flags, readOptions } from '../land/options.ts';
import { landChosen } from '../land/run.ts';
import { untilSignal } from '../signals.ts';

export function declare(command: Command): void {
  command
    .description(
      "Checks a worker's finished epic: its head, handoff, run file, scope and fence. Then merges that sha in a " +
        'throwaway checkout, runs your check on it, and pushes the merge to the integration branch, never by force. ' +
        'Your checkout stays as it is, unless the repository has no remote. The table [workers] of your envhop.toml ' +
        'gives verify, fence, setup and copy.\n\nExit codes: 0 landed, or landable with --check; 1 refused; ' +
        '2 wrong usage; 3 already landed, or with --all none is ready; 4 git or gh failed; 75 another tool holds ' +
        'the landing lock.',
    )
    .argument('[profile]')
    .usage(
      '[options] <profile>\n       envhop land [options] --all\n' +
        "       envhop land [options] --brief <file> --ready 'EPIC <id> READY <sha> <url|pending>'",
    )
    .option('--all', 'Land every worker that is ready, one after another')
    .option('--check', 'Do everything but push')
    .option('--send-back', 'Give the worker the reasons for a refusal, in a turn in the background')
    .option('--delete-branch', "Delete the epic's branch once it has landed, at origin and here")
    .option('--verify <script>', 'Run this on the merge under sh -c, once all else has passed', repeatable)
    .option('--fence <glob>', 'Refuse changes here, even in scope; repeatable. Quote each pattern', repeatable)
    .option('--approve <glob>', 'Accept changes here although they are fenced; repeatable', repeatable)
    .option('--ignore-questions', 'Land although the handoff has a blocking question')
    .option('--brief <file>', 'In place of a profile: the brief, which names the branch and the scope')
    .option('--ready <line>', "The worker's last line, where envhop has not seen it")
    .option('--pr <url>', "Read this pull request through gh; auto finds it by the epic's id in its title")
    .option('--rewritten <sha>', 'Land the pull request at this sha, as a service rewrote it; needs --verify')
    .option('--json', 'Print {status, reasons: [{code, message}], …}, or with --all an array of those')
    .examples(
      'envhop land api',
      'envhop land --all --send-back --delete-branch',
      `envhop land --brief app-12.md --ready "$(envhop worker brief api app-12.md | tail -1)" --verify 'make check'`,
    )
    .runs((profile: string | undefined, flags: Flags) => {
      const options = readOptions(profile, flags);
      return untilSignal((stop) => landChosen(options, stop));
    });
}
