// ripgrep's globs, which are those of .gitignore with {a,b} added.
import { EnvhopError } from '../../base/error.ts';
import type { ByteRegex, PathFilter } from '../../machine/search.ts';
import { anyOf, asBytes, bracket, literal } from './byte-regex.ts';

const MAX_FORMS = 64;
const TOKEN = /\\.|\[[!^]?\]?[^\]]*\]|\*+|./gs;
const ANY_FOLDERS = '(.*/)?';

const invalid = (cause: string) => new EnvhopError('invalid-input', `Cannot search: the glob ${cause}.`);

/** A glob with a slash before its end starts at the working folder. Any other matches a name at any depth. */
export const isAnchored = (glob: string): boolean => /\/./s.test(glob.replace(/^!?(\*\*\/)?/, ''));

/** `root` is what every path starts with: absolute, or `.`, or starting with `./`. */
export function parseGlob(glob: string, root: string, cwd: string): PathFilter {
  const excludes = glob.startsWith('!');
  const [, body = '', slash] = /^!?(?:\.?\/)?(.*?)(\/?)$/s.exec(glob) ?? [];
  const forms = withoutBraces(body.match(TOKEN) ?? []);
  const start = isAnchored(glob) ? pathRegex(baseOf(root, cwd)) : pathRegex(withSlash(root)) + ANY_FOLDERS;
  // To leave out a folder is to leave out all that it holds. To choose one chooses no file.
  const end = excludes ? (slash ? '/' : '(/|$)') : `${slash}$`;
  const choices = forms.map(translate);
  const middle = choices.includes('') ? `(${choices.filter(Boolean).join('|') || '/'})?` : anyOf(choices);
  return { regex: `^${start}${middle}${end}`, excludes, unignored: excludes ? [] : namesOf(forms) };
}

const withSlash = (folder: string): string => folder.replace(/\/?$/, '/');

function baseOf(root: string, cwd: string): string {
  if (!root.startsWith('/')) return './';
  return withSlash(root).startsWith(withSlash(cwd)) ? withSlash(cwd) : '/';
}

const pathRegex = (path: string): ByteRegex => literal(asBytes(path).replaceAll('\n', '\x01'));

function withoutBraces(tokens: readonly string[]): string[][] {
  const [open, close] = [tokens.indexOf('{'), tokens.indexOf('}')];
  if (open < 0 && close < 0) return [[...tokens]];
  const inside = tokens.slice(open + 1, close);
  if (open < 0 || close < open || inside.includes('{'))
    throw invalid('has a { or } without its partner, or inside another');
  const choices: string[][] = [[]];
  for (const token of inside) {
    if (token === ',') choices.push([]);
    else choices.at(-1)?.push(token);
  }
  const endings = withoutBraces(tokens.slice(close + 1));
  if (choices.length * endings.length > MAX_FORMS) throw invalid(`has over ${MAX_FORMS} forms. Give a simpler one`);
  return choices.flatMap((choice) => endings.map((ending) => [...tokens.slice(0, open), ...choice, ...ending]));
}

function translate(tokens: readonly string[]): ByteRegex {
  const isFolders = (index: number) =>
    tokens[index] === '**' && (tokens[index - 1] ?? '/') === '/' && (tokens[index + 1] ?? '/') === '/';
  const pieces = tokens.map((token, index) => {
    if (isFolders(index)) return index === tokens.length - 1 ? '.+' : ANY_FOLDERS;
    if (isFolders(index - 1)) return '';
    if (token.startsWith('*')) return '[^/]*';
    if (token === '?') return '[^/]';
    if (token === '\\') throw invalid('ends in a backslash');
    return token.startsWith('[') ? translateClass(token) : pathRegex(token.replace(/^\\/, ''));
  });
  return pieces.join('');
}

function translateClass(token: string): ByteRegex {
  const [, negated, members = ''] = /^\[([!^]?)(.*)\]$/s.exec(asBytes(token)) ?? [];
  if (members === '') throw invalid('has a [ that is never closed');
  const ranges = [...members.matchAll(/(.)(?:-(.))?/gs)].map(([, from = '', to = from]) => ({ from, to }));
  if (ranges.some(({ from, to }) => from > to)) throw invalid('has a range that runs backwards');
  const holds = (byte: string) => ranges.some(({ from, to }) => from <= byte && byte <= to);
  return bracket((byte) => holds(String.fromCharCode(byte)) !== Boolean(negated)) ?? '\x01';
}

/** As for ripgrep, `*.log` finds such files even if they are ignored. Here a bare `*` does not find all that are. */
function namesOf(forms: readonly (readonly string[])[]): string[] {
  const names = forms.map((tokens) => tokens.slice(tokens.lastIndexOf('/') + 1).join(''));
  return names.every((name) => /[^*?.]/.test(name) && !name.includes('\n')) ? names : [];
}
