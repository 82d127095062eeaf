import { createHash } from 'node:crypto';

/** The mode that stands for a symbolic link. */
export const LINK = 0o120000;

/** A file or a link, as one side has it. */
export interface Version {
  /** Permission bits, or `LINK`. */
  readonly mode: number;
  readonly size: number;
  /** Empty until it is needed. */
  readonly hash: string;
}

/** A version, or `null` for a deletion. */
export type Change = Version | null;

export const newHash = () => createHash('sha1');

export const hashOf = (content: Buffer): string => newHash().update(content).digest('hex');

/** With the newline that `readlink` prints. */
export const hashOfLink = (link: string): string => hashOf(Buffer.from(`${link}\n`, 'latin1'));

export const isLink = (version: Change | undefined): boolean => version?.mode === LINK;

/** Whether others may write is left to each side's umask. */
export const isSameMode = (a: number, b: number): boolean => (a & ~0o022) === (b & ~0o022);

export const isSameContent = (a: Version, b: Version): boolean =>
  a.hash !== '' && a.hash === b.hash && isLink(a) === isLink(b);

export function isSame(a: Change | undefined, b: Change | undefined): boolean {
  return a && b ? isSameContent(a, b) && isSameMode(a.mode, b.mode) : !a && !b;
}
