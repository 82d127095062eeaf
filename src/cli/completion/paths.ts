import { enter } from '../../actions/enter.ts';
import { visibleLine } from '../../base/visible.ts';
import { isLocal, type Target } from '../../hops/target.ts';
import { withoutWaiting } from './connect.ts';

const MAX_OFFERS = 5000;

/** The paths in a target that start as `typed` does. A folder's ends in a slash. */
export async function pathsFor(target: Target, typed: string): Promise<string[]> {
  if (typed === '~') return ['~/'];
  const folder = typed.slice(0, typed.lastIndexOf('/') + 1);
  const start = typed.slice(folder.length);
  const { stdout } = await withoutWaiting(async (machines) => {
    const machine = isLocal(target) ? machines.to(target) : await enter(machines, target);
    return machine.run(['ls', '-1ALp'], { cwd: await machine.resolveFolder(folder || '.') });
  });
  return (
    stdout
      .toString()
      .split('\n')
      .filter((name) => name.startsWith(start) && (start !== '' || /^[^.]/.test(name)))
      // The shell prints these, and a target must not drive the terminal.
      .filter((name) => name === visibleLine(name))
      .slice(0, MAX_OFFERS)
      .map((name) => folder + name)
  );
}
