// What Claude Code makes of a target's command. Its own shell has not followed the thread, so it is asked about the
// same command in this machine's folders.
import { homedir } from 'node:os';
import { posix } from 'node:path';
import { quote } from '../../../base/quote.ts';
import type { Site } from '../path-rules.ts';
import type { Verdict } from './protocol.ts';

/** Returns Claude Code's verdict on a command line, which never runs. */
export type Judge = (command: string) => Verdict;

/** The verdict on the same command in the local project. */
export function verdictInProject(command: string, site: Site, judge: Judge, isReadOnly: boolean): Verdict {
  const { root = '/', cwd = root } = site;
  const atRoot = judge(withFolderReplaced(command, root, process.cwd()));
  // After a `cd` Claude Code asks about every write, which an ordinary folder does not call for.
  if (cwd === root || ((isReadOnly || isInOrdinaryFolder(site)) && atRoot.decision === 'allow')) return atRoot;
  return judge(withFolderReplaced(afterCd(command, site), root, process.cwd()));
}

/** Whether the thread is neither outside the project nor in a hidden folder of it, such as `.git`. */
export const isInOrdinaryFolder = ({ root = '/', cwd = root }: Site): boolean =>
  !`/${posix.relative(root, cwd)}`.includes('/.');

/** A rule may name the command's files from the top, from the project or from the home folder. */
export function verdictsByPaths(command: string, site: Site, judge: Judge): Verdict[] {
  const line = afterCd(command, site);
  const [inProject, atHome] = [
    withFolderReplaced(line, site.root, process.cwd()),
    withFolderReplaced(line, site.home, homedir()),
  ];
  return [line, inProject, atHome].map(judge);
}

const afterCd = (command: string, { cwd }: Site): string => (cwd ? `cd ${quote(cwd)} && ${command}` : command);

/** Makes the paths that lie in the folder `from` read as paths in `to`. */
function withFolderReplaced(command: string, from: string | undefined, to: string): string {
  if (!from || from === '/') return command;
  const inFolder = new RegExp(`(?<=^|[\\s='"<>])${from.replace(/[^\w/]/g, '\\$&')}(?=$|[\\s/'";|&)])`, 'g');
  return command.replace(inFolder, (_, at: number) => (/['"]/.test(command[at - 1] ?? '') ? to : quote(to)));
}
