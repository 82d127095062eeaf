import { branchName, type LocalRepository } from './local-repository.ts';

/** For commits from `ref` in a copy: a branch under `envhop/` that they continue, or else a new one. */
export async function arrivalBranch(local: LocalRepository, ref: string, commit: string) {
  const lines = await local.lines(['for-each-ref', '--format=%(refname) %(objectname)', 'refs/heads']);
  const branches = new Map(lines.map((line) => line.split(' ') as [string, string]));
  const checkedOut = await local.checkedOut();
  // A ref is a file, so it cannot be another's folder, nor on some disks differ from another only in case.
  const taken = [...branches.keys()].map((name) => `${name.toLowerCase()}/`);
  const isFree = (name: string) => !taken.some((other) => other.startsWith(name) || name.startsWith(other));
  const prefix = taken.includes('refs/heads/envhop/') ? 'refs/heads/envhop-' : 'refs/heads/envhop/';
  const name = ref === 'HEAD' ? 'detached' : plainName(branchName(ref).replace(/^envhop\//, ''));
  for (let number = 1; ; number++) {
    const candidate = prefix + (number === 1 ? name : `${name.replaceAll('/', '-')}-${number}`);
    const from = branches.get(candidate) ?? null;
    const fits = from
      ? !checkedOut.has(candidate) && (await local.isAncestor(from, commit))
      : isFree(`${candidate.toLowerCase()}/`);
    if (fits) return { ref: candidate, from };
  }
}

/** A target chose the name, and the person will paste it into a shell. */
export function plainName(name: string): string {
  const parts = name
    .replace(/[^\w./-]+/g, '-')
    .slice(0, 100)
    .split('/')
    .map((part) =>
      part
        .replace(/\.{2,}/g, '.')
        .replace(/^[.-]+|[.-]+$/g, '')
        .replace(/\.lock$/i, '-lock'),
    );
  return parts.filter(Boolean).join('/') || 'branch';
}
