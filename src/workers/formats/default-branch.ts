// The integration branch of a repository whose `control-room.json` names none.

const CANDIDATES = [
  'refs/remotes/origin/main',
  'refs/remotes/origin/master',
  'refs/remotes/origin/HEAD',
  'refs/heads/main',
  'refs/heads/master',
];

/** The arguments with which git prints what `defaultBranchOf` reads. */
export const LIST_DEFAULT_BRANCHES = ['for-each-ref', '--format=%(refname) %(symref)', ...CANDIDATES];

export function defaultBranchOf(listing = ''): string {
  const lines = listing.split('\n').map((line) => line.split(' '));
  const [name = 'main', target] = CANDIDATES.flatMap((ref) => lines.filter(([each]) => each === ref))[0] ?? [];
  return (target || name).replace(/^refs\/(heads|remotes\/origin)\//, '');
}
