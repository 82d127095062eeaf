import { sshHosts } from '../../config/ssh-hosts.ts';
import { HOP_KINDS } from '../../hops/kinds.ts';
import { resolveTarget, shortNames } from '../../hops/names.ts';
import { childOf, isLocal, LOCAL, type Target } from '../../hops/target.ts';
import { enter } from '../enter.ts';
import { withMachines } from '../linking.ts';
import { COMMAND_NAMES } from '../overview.ts';
import { SCRIPTS } from './scripts.ts';

const TAKE_TARGETS = ['exec', 'shell', 'targets', 'doctor', 'clean', 'jobs', 'switch', 'allow', 'deny', 'revoke'];
const TARGET_FLAGS = ['--each', '--target', '--allow', '--unconfined'];
/** Someone is waiting with a finger on Tab. */
const PATIENCE_SECONDS = 3;

/** What could stand for the last of the words after `envhop`, and whether a file's name could too. */
export async function offersFor(typed: readonly string[]): Promise<{ offers: string[]; files: boolean }> {
  const words = typed.map((word) => word.replace(/['"]/g, ''));
  const word = words.pop() ?? '';
  const [command] = words;
  const only = (all: readonly string[], files = false) => ({
    offers: all.filter((offer) => offer.startsWith(word)),
    files,
  });

  if (command === undefined || command === 'help') return only(COMMAND_NAMES);
  if (words.includes('--') || !COMMAND_NAMES.includes(command)) return only([], true);
  if (word.startsWith('-')) return only(await flagsOf(command));
  if (command === 'completion') return only([...SCRIPTS.keys()]);
  if (TAKE_TARGETS.includes(command) || TARGET_FLAGS.includes(words.at(-1) ?? '')) return only(await targetsFor(word));
  if (command !== 'cp') return only([], true);
  const prefixes = (await targetsFor(word)).map((id) => id.replace(/:?$/, ':'));
  return only(word === '' ? [] : prefixes, true);
}

async function flagsOf(command: string): Promise<string[]> {
  const { HELP }: { HELP: string } = await import(`../commands/${command}.ts`);
  return [...new Set(['--help', ...(HELP.match(/(?<=^ {2}|\[)--[a-z][\w-]*/gm) ?? [])])];
}

/** A kind's engine is asked, and a host is entered, only once the word has named it. */
async function targetsFor(word: string): Promise<string[]> {
  const [, outer = '', last = ''] = /^(.*[>+])?(.*)$/s.exec(word) ?? [];
  const parent = outer ? resolveTarget(outer.slice(0, -1)) : LOCAL;
  const hosts = outer ? [] : sshHosts().flatMap((host) => childOf(LOCAL, `ssh:${host}`)?.id ?? []);
  const own = outer ? [] : [LOCAL.id, ...shortNames().keys(), ...hosts];
  const kinds = HOP_KINDS.filter(({ kind }) => last.startsWith(`${kind}:`) || (last !== '' && kind.startsWith(last)));
  const found = kinds.some((kind) => kind.listing) ? await hopsFrom(parent, kinds) : [];
  const bare = HOP_KINDS.map(({ kind }) => `${kind}:`).filter(
    (kind) => ![...own, ...found].some((id) => id.startsWith(kind)),
  );
  return [...own, ...found, ...bare].map((hop) => outer + hop);
}

function hopsFrom(parent: Target, kinds: typeof HOP_KINDS): Promise<string[]> {
  return withMachines(
    async (machines) => {
      const machine = isLocal(parent) ? machines.to(parent) : await enter(machines, parent);
      const lists = await machine.listCandidates(kinds, PATIENCE_SECONDS);
      return lists.flatMap(({ found }) => found.flatMap(({ target }) => target.hops.at(-1)?.id ?? []));
    },
    { mayPrompt: false, oneStream: true, connectSeconds: PATIENCE_SECONDS },
  );
}
