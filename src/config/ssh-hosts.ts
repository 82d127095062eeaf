import { readdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import picomatch from 'picomatch';
import SSHConfig, { type Line, LineType } from 'ssh-config';
import { traceDropped } from '../base/trace.ts';

const MAX_FILES = 1000;

/** The aliases in the user's ssh config and the files it includes. Only for listing: ssh itself decides what they mean. */
export const sshHosts = (folder?: string): string[] => hostPatterns(folder).filter((host) => !/[*?!]/.test(host));

/** Every word of their `Host` lines. */
export function hostPatterns(folder = join(homedir(), '.ssh')): string[] {
  const hosts = new Set<string>();
  // A set that grows while it is walked visits each file once, so a circular Include ends.
  const files = new Set([join(folder, 'config')]);
  for (const file of files) {
    for (const [keyword, words] of directives(parseFile(file))) {
      if (keyword === 'host') for (const word of words) hosts.add(word);
      if (keyword !== 'include' || files.size > MAX_FILES) continue;
      const paths = words.flatMap((word) => expand(resolve(folder, word.replace(/^~(?=\/)/, homedir()))));
      for (const path of paths) files.add(path);
    }
  }
  return [...hosts];
}

function parseFile(file: string): Line[] {
  try {
    return SSHConfig.parse(new TextDecoder().decode(readFileSync(file)));
  } catch (error) {
    // ssh reports a bad file when it is used; a listing has nothing to add.
    traceDropped('reading an ssh config', error);
    return [];
  }
}

function* directives(lines: readonly Line[]): Generator<[keyword: string, words: string[]]> {
  for (const line of lines) {
    if (line.type !== LineType.DIRECTIVE) continue;
    const words = typeof line.value === 'string' ? line.value.split(/\s+/) : line.value.map((word) => word.val);
    yield [line.param.toLowerCase(), words];
    if ('config' in line) yield* directives(line.config);
  }
}

function expand(pattern: string): string[] {
  let paths = ['/'];
  for (const part of pattern.split('/')) {
    paths = paths.flatMap((path) =>
      (/[*?[]/.test(part) ? entries(path, part) : [part]).map((name) => join(path, name)),
    );
  }
  return paths;
}

function entries(folder: string, glob: string): string[] {
  try {
    return readdirSync(folder).filter((name) => picomatch.isMatch(name, glob));
  } catch (error) {
    traceDropped('listing the files that an ssh config includes', error);
    return [];
  }
}
