import { scriptArgv } from '../base/script.ts';
import { plainLine } from '../base/text.ts';
import { apptainerCreator } from './apptainer-creator.ts';
import { checkContainerName } from './containers.ts';
import { type Explanation, firstMatch, type Hop, type HopKind, landingIn, NO_SHELL, rowsOf } from './hop.ts';
import { isLeaseName, withHeartbeat } from './lease.ts';
import EXEC from './scripts/apptainer-exec.sh';
import LEAD from './scripts/apptainer-lead.sh';
import LIST from './scripts/apptainer-list.sh';

export const apptainer: HopKind = {
  kind: 'apptainer',
  parse: (name) => withHeartbeat(apptainerHop(name), name),
  example: 'app',
  listing: { needs: 'apptainer', argv: scriptArgv(LIST), read: (rows) => rows.map((row) => row.slice(0, 2)) },
  creator: apptainerCreator,
};

const MISSING: Explanation = {
  cause: 'no instance of that name runs',
  advice: 'See `apptainer instance list` on its host. Each account and each node has its own.',
};

function apptainerHop(name: string): Hop {
  checkContainerName('apptainer', name);
  return {
    id: `apptainer:${name}`,
    client: 'apptainer',
    sameMachine: true,
    wrap: (inner, { terminal }) =>
      scriptArgv(EXEC, name, ...landingIn('', terminal ? inner : scriptArgv(LEAD, ...inner))),
    explain: (output) =>
      firstMatch(output, [
        [/no instance found/, MISSING.cause, MISSING.advice],
        [/"sh": executable file not found|stat \/bin\/sh: no such file/, ...NO_SHELL],
      ]),
    lookUp: {
      argv: scriptArgv(LIST, name),
      first: false,
      read(output) {
        const [, image, pid] = rowsOf(output).find(([found]) => found === name) ?? [];
        // A lease that is started again has its files, as a container has.
        return pid ? { identity: isLeaseName(name) ? name : plainLine(`${pid} ${image}`) } : MISSING;
      },
    },
  };
}
