import type { Machine } from '../machine/machine.ts';
import { runLongStep } from './host.ts';

export type Agent = 'codex' | 'claude';

export interface Contents {
  /** Regular files, by their path inside the folder. */
  readonly files: readonly string[];
  /** Symlinks, pipes and the like, which are never opened. */
  readonly oddities: readonly string[];
  /** What `find` could not read. */
  readonly complaints: readonly string[];
}

// `find` enters no symlink. With a slash behind them, it does enter those that it starts from.
const FIND = `cd "$1" || exit; slash=$2; set --
for entry in sessions archived_sessions projects; do
  [ ! -e $entry ] && [ ! -L $entry ] || set -- "$@" $entry$slash
done
[ $# = 0 ] || { find "$@" -type f -print0; printf '\\000'; find "$@" ! -type f ! -type d -print0 2>/dev/null; }; :`;

/** Lists where agents keep conversations in a store or, if `own`, in a folder whose top links the person made. */
export async function listContents(machine: Machine, folder: string, { own = false } = {}): Promise<Contents> {
  const { stdout, stderr } = await runLongStep(machine, `read ${folder}`, FIND, [folder, own ? '/' : '']);
  const paths = stdout.split('\0').map((path) => path.replace('//', '/'));
  const gap = paths.indexOf('');
  return {
    files: paths.slice(0, gap),
    oddities: paths.slice(gap).filter(Boolean),
    complaints: stderr.split('\n').filter(Boolean),
  };
}

/** Whose transcript a path would be. These names are also safe in a line of a script's input. */
export function agentOf(path: string): Agent | undefined {
  if (/^(archived_)?sessions\/([\w-]+\/)*rollout-[\w.-]+\.jsonl$/.test(path)) return 'codex';
  return /^projects\/[\w-]+\/\w[\w-]*\.jsonl$/.test(path) ? 'claude' : undefined;
}

/** What Claude Code keeps beside its transcripts: those of subagents, long tool results and memory. */
export const isClaudeAttachment = (path: string): boolean => /^projects\/[\w-]+\/[\w-]+\/[^\p{Cc}]+$/u.test(path);
