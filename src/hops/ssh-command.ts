/**
 * Spells an argv for ssh, which joins its words and hands them to a login shell of unknown make.
 *
 * fish changes `\\` inside single quotes, and tcsh fails on `!` and on a newline. Octal escapes pass through them all.
 */
export function forLoginShell(argv: readonly string[]): string[] {
  if (argv.every((word) => /^[\w./-]+$/.test(word))) return [...argv];
  const command = argv.map((word) => `'${word.replaceAll("'", `'"'"'`)}'`).join(' ');
  return [`exec sh -c 'eval "exec $(printf "${command.replace(/[^\w ./=:,@-]+/gu, octal)}")"'`];
}

const octal = (text: string): string =>
  [...Buffer.from(text)].map((byte) => `\\${byte.toString(8).padStart(3, '0')}`).join('');
