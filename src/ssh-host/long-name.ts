import type { FolderEntry } from '../machine/in-place-files.ts';

/** By the top four bits of a mode. */
const KINDS = '?pc?d?b?-?l?s???';
const MONTHS = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec'];
const HALF_A_YEAR_MS = 182 * 24 * 3600 * 1000;

/** An entry as `ls -ln` shows it. SFTP clients print this, and some parse it. */
export function longName({ mode, links, uid, gid, size, mtime, name }: FolderEntry): string {
  const permissions = [...'rwxrwxrwx'].map((letter, index) => (mode & (0o400 >> index) ? letter : '-')).join('');
  const owner = [uid, gid].map((id) => `${id}`.padEnd(8)).join(' ');
  const kind = KINDS[(mode >> 12) & 0xf];
  return `${kind}${permissions} ${`${links}`.padStart(4)} ${owner} ${`${size}`.padStart(8)} ${dateOf(mtime)} ${name}`;
}

function dateOf(seconds: number): string {
  const date = new Date(seconds * 1000);
  const isRecent = Math.abs(Date.now() - date.getTime()) < HALF_A_YEAR_MS;
  const last = isRecent ? date.toTimeString().slice(0, 5) : ` ${date.getFullYear()}`;
  return `${MONTHS[date.getMonth()]} ${`${date.getDate()}`.padStart(2)} ${last}`;
}
