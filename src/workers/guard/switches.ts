import { UNKNOWN } from '../../policy/shell/events.ts';
import { readOptions } from '../../policy/shell/options.ts';
import type { Repository } from './repository.ts';

const DETACHED = '';

/** Notes where a git command leaves HEAD, for a push later in the same call. */
export function noteSwitch(verb: string, args: readonly string[], repository: Repository): void {
  if (verb === 'checkout' || verb === 'switch') noteCheckout(verb, args, repository);
  else noteOther(verb, args, repository);
}

function noteOther(verb: string, args: readonly string[], repository: Repository): void {
  const valued = '--onto -s -X -x --exec --strategy --strategy-option';
  const { operands, has } = readOptions(args, { valued, flags: '--move', anywhere: true });
  const [first, second] = operands;
  if (verb === 'branch' && has('-m', '-M', '--move')) repository.willSwitch(() => second ?? first ?? UNKNOWN);
  if (second === undefined) return;
  if (verb === 'rebase' || (verb === 'stash' && first === 'branch')) repository.willSwitch(() => second);
  if (verb === 'symbolic-ref' && first === 'HEAD') repository.willSwitch(() => second.replace(/^refs\/heads\//, ''));
}

export function readCheckoutOptions(args: readonly string[]) {
  const creating = ['-b', '-B', '-c', '-C', '--create', '--force-create', '--orphan'];
  const grammar = { valued: `${creating.join(' ')} --conflict`, flags: '--detach --track --force', anywhere: true };
  const options = readOptions(args, grammar);
  return { ...options, created: options.last(...creating) };
}

function noteCheckout(verb: string, args: readonly string[], repository: Repository): void {
  const { operands, beforeDashes, has, created } = readCheckoutOptions(args);
  const [name] = operands;
  if (created !== undefined) repository.willSwitch(() => created);
  else if (has('-d', '--detach')) repository.willSwitch(() => DETACHED);
  else if (name === undefined || name === 'HEAD') return;
  else if (name === '-' || name.startsWith('@{')) repository.willSwitch(() => UNKNOWN);
  else if (has('-t', '--track')) repository.willSwitch(() => name.replace(/^[^/]*\//, ''));
  else if (verb === 'switch') repository.willSwitch(() => name);
  // With paths, checkout restores files and leaves HEAD alone.
  else if (operands.length === 1 && beforeDashes !== 0 && !has('-p', '--patch')) {
    repository.willSwitch(async () => ((await isPath(name, repository)) ? undefined : name));
  }
}

async function isPath(name: string, repository: Repository): Promise<boolean> {
  const commit = await repository.ask('rev-parse', '--verify', '--quiet', `${name}^{commit}`);
  return !commit && Boolean(await repository.ask('ls-files', '--directory', '--', name));
}
