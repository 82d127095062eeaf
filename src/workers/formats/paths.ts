/** Whether an entry of a scope or a fence covers a path. It is a file, a folder ending in `/`, or a shell pattern. */
export function covers(entry: string, path: string): boolean {
  const pattern = entry.replace(/^\.?\//, '');
  const isFolder = entry.endsWith('/');
  // A name such as `app/[id]/` is also a pattern, which would not match itself.
  if (isFolder ? path.startsWith(pattern) : path === pattern) return true;
  const source = pattern.replace(/\*+|\?|\[[!^]?\]?[^\]]*\]|\\?./gsu, translate);
  try {
    return new RegExp(`^${source}${isFolder ? '' : '$'}`, 'su').test(path);
  } catch {
    // A range such as [z-a] matches nothing.
    return false;
  }
}

function translate(token: string): string {
  // As in a shell's `case`, both cross `/`.
  if (token.startsWith('*')) return '.*';
  if (token === '?') return '.';
  const [, not, members] = /^\[([!^]?)(.+)\]$/s.exec(token) ?? [];
  if (members) return `[${not && '^'}${members.replace(/[\\\][^]/g, '\\$&')}]`;
  return token.replace(/^\\(?=.)/s, '').replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
}
