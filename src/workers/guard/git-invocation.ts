import { posix } from 'node:path';
import { type Command, isKnown, UNKNOWN } from '../../policy/shell/events.ts';
import { readOptions } from '../../policy/shell/options.ts';
import { resolvePath } from '../../policy/shell/scope.ts';
import { type Context, Repository } from './repository.ts';

const GLOBAL_OPTIONS = { valued: '-C -c --git-dir --work-tree --namespace --config-env --attr-source' };

export type Invocation = ReturnType<typeof readInvocation>;

/** Reads git's own options and variables, which say where it works and with what settings. */
export function readInvocation(command: Command, args: readonly string[], context: Context) {
  const { environment } = command;
  const { operands, all, last, has } = readOptions(args, GLOBAL_OPTIONS);
  const gitFolder = last('--git-dir') ?? environment.get('GIT_DIR');
  const cwd = all('-C').reduce(resolvePath, command.cwd);
  const location = ['-C', cwd, ...(gitFolder === undefined ? [] : ['--git-dir', gitFolder])];

  const overrides = new Map<string, string>();
  for (const [name, key] of environment) {
    const index = /^GIT_CONFIG_KEY_(\d+)$/.exec(name)?.[1];
    if (index) overrides.set(key.toLowerCase(), environment.get(`GIT_CONFIG_VALUE_${index}`) ?? UNKNOWN);
  }
  for (const [key, value] of all('-c').map(splitSetting)) overrides.set(key, value);
  for (const [key, name] of all('--config-env').map(splitSetting)) overrides.set(key, environment.get(name) ?? UNKNOWN);

  const words = has('-h', '--help', '-v', '--version') ? [] : operands;
  const index = environment.get('GIT_INDEX_FILE');
  const others = [
    last('--work-tree') ?? environment.get('GIT_WORK_TREE'),
    index && isKnown(index) && posix.dirname(index),
  ];
  // Where it writes apart from its repository.
  const otherFolders = others.flatMap((folder) => (folder ? resolvePath(cwd, folder) : []));
  return { words, otherFolders, repository: new Repository(context, command, location, overrides) };
}

function splitSetting(setting: string): [key: string, value: string] {
  const [, key = setting, value = 'true'] = /^([^=]*)=(.*)$/s.exec(setting) ?? [];
  return [key.toLowerCase(), value];
}
