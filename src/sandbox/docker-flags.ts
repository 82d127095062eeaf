// Which words for `docker run` may be stored. A flag is kept only if it is known to hold no secret.
import { posix } from 'node:path';

const names = (text: string): ReadonlySet<string> => new Set(text.split(/\s+/));

/** Every other flag of `docker run` takes a value. */
const SWITCHES = names(`detach disable-content-trust init interactive no-healthcheck oom-kill-disable privileged
  publish-all quiet read-only rm sig-proxy tty use-api-socket`);

const SINGLE = names(`blkio-weight cgroup-parent cgroupns cpu-period cpu-quota cpu-shares cpus cpuset-cpus cpuset-mems
  domainname gpus hostname ip ip6 ipc isolation mac-address memory memory-reservation memory-swap memory-swappiness
  network oom-score-adj pid pids-limit platform pull restart runtime shm-size stop-signal stop-timeout user userns uts`);

const REPEATABLE = names(`add-host cap-add cap-drop device device-cgroup-rule device-read-bps device-read-iops
  device-write-bps device-write-iops dns dns-option dns-search env-file expose group-add link mount network-alias
  publish security-opt sysctl tmpfs ulimit volume volumes-from`);

/** These take NAME, or NAME=VALUE. */
const NAMED = names('env label');

const LONG_NAMES = new Map(
  Object.entries({
    c: 'cpu-shares',
    e: 'env',
    h: 'hostname',
    l: 'label',
    m: 'memory',
    p: 'publish',
    u: 'user',
    v: 'volume',
    net: 'network',
  }),
);

/** Where a flag's value has a path that Docker takes from its working folder. */
const RELATIVE_PATHS = new Map([
  ['volume', /^\.[^:]*/],
  ['env-file', /^[^/].*/s],
  ['mount', /(?<=(?:^|,)(?:source|src)=)\.[^,]*/],
  ['security-opt', /(?<=^seccomp=)(?!(?:unconfined|builtin)$)[^/].*/s],
]);

interface Flag {
  /** Its long name without dashes, or empty for a word that is no flag. */
  readonly name: string;
  readonly value: string;
  /** As they were typed. The last one ends with the value. */
  readonly words: readonly string[];
}

/** Returns the words that may be stored, with paths as seen from `folder`, and names for the flags that may not. */
export function withoutSecrets(words: readonly string[], folder: string): { kept: string[]; dropped: string[] } {
  const flags = parseFlags(words);
  return {
    kept: flags.filter(holdsNoSecret).flatMap((flag) => withAbsolutePath(flag, folder)),
    dropped: [...new Set(flags.filter((flag) => !holdsNoSecret(flag)).map(nameOf))],
  };
}

/** Adds flags to earlier ones. A flag that can be given only once takes the place of the earlier. */
export function addFlags(earlier: readonly string[], added: readonly string[]): string[] {
  const replaced = new Set(parseFlags(added).map(identityOf));
  const staying = parseFlags(earlier).filter((flag) => !replaced.has(identityOf(flag)));
  return [...staying.flatMap((flag) => flag.words), ...added];
}

/** Each flag as `withoutSecrets` would name it. */
export const flagNames = (words: readonly string[]): string[] => parseFlags(words).map(nameOf);

function parseFlags(words: readonly string[]): Flag[] {
  const flags: Flag[] = [];
  for (let index = 0; index < words.length; index++) {
    const word = words[index] ?? '';
    // Short switches can be joined, as in -it.
    if (/^-[diPqt]+$/.test(word)) {
      flags.push({ name: 'tty', value: '', words: [word] });
      continue;
    }
    const [, given = '', joined] =
      /^--([a-z\d-]+)(?:=(.*))?$/s.exec(word) ?? /^-[diPqt]*(\w)(?:=?(.+))?$/s.exec(word) ?? [];
    const name = LONG_NAMES.get(given) ?? given;
    const next = name === '' || SWITCHES.has(name) || joined !== undefined ? [] : words.slice(++index, index + 1);
    flags.push({ name, value: joined ?? next[0] ?? '', words: [word, ...next] });
  }
  return flags;
}

function holdsNoSecret({ name, value }: Flag): boolean {
  if (NAMED.has(name)) return !value.includes('=');
  // A network share's password is an option of its volume.
  if (name === 'mount') return !/volume-(opt|label)/i.test(value);
  return SWITCHES.has(name) || SINGLE.has(name) || REPEATABLE.has(name);
}

function nameOf({ name, value }: Flag): string {
  if (name === '') return 'a word that is no flag';
  const flag = `${name.length === 1 ? '-' : '--'}${name}`;
  if (NAMED.has(name)) return `${flag} ${value.split('=', 1)[0]}`;
  const place = name === 'mount' && /(?:^|,)(?:target|dst|destination)=(\/[^,]*)/.exec(value)?.[1];
  return place ? `${flag} at ${place}` : flag;
}

const identityOf = (flag: Flag): string => (REPEATABLE.has(flag.name) ? `${flag.name}=${flag.value}` : nameOf(flag));

function withAbsolutePath({ name, value, words }: Flag, folder: string): readonly string[] {
  const pattern = RELATIVE_PATHS.get(name);
  const absolute = pattern ? value.replace(pattern, (path) => posix.resolve(folder, path)) : value;
  return absolute === value ? words : [`--${name}=${absolute}`];
}
