import { posix } from 'node:path';
import { EnvhopError } from '../base/error.ts';
import { scriptArgv } from '../base/script.ts';
import { plainLine } from '../base/text.ts';
import { DOCKER_TROUBLE, inDockerContext, isContainerId, splitContext } from './containers.ts';
import { escapeText, unescapeText } from './free-text.ts';
import { type Explanation, firstMatch, type Hop, type HopKind, type Meaning } from './hop.ts';
import EXEC from './scripts/devcontainer-exec.sh';
import FIND from './scripts/devcontainer-find.sh';

const FOLDER = 'devcontainer.local_folder';

export const devcontainer: HopKind = {
  kind: 'devcontainer',
  parse: (name) => devcontainerHop(folderIn(name)),
  example: '/srv/app',
  listing: {
    needs: 'docker',
    argv: ['docker', 'ps', `--filter=label=${FOLDER}`, `--format={{.Names}}|{{.Label "${FOLDER}"}}`],
    read: (rows) => rows.map(([name = '', ...folder]) => [escapeText(folder.join('|')), name]),
  },
};

function folderIn(name: string): string {
  const folder = unescapeText(name);
  // With "..", a grant for /srv/* would reach any folder.
  if (folder === '' || folder.startsWith('-') || folder.split('/').includes('..')) {
    throw new EnvhopError('invalid-input', 'a devcontainer hop is devcontainer:FOLDER, with no ".." in the folder');
  }
  const plain = posix.normalize(folder).replace(/(?<=.)\/$/, '');
  return /^[-~]/.test(plain) && !folder.startsWith('~') ? `./${plain}` : plain;
}

function devcontainerHop(folder: string, found = [`--workspace-folder=${folder}`], context?: string): Hop {
  const start = 'Start it with `devcontainer up` in that folder, or open the folder in your editor.';

  function read(output: string): Meaning | Explanation {
    const [engine, listing] = splitContext(output);
    const [real, ...lines] = listing.split('\n');
    if (!real) return { cause: 'there is no such folder where this hop starts', advice: 'Check its spelling.' };
    const all = lines.flatMap((id, index) =>
      index % 4 === 0 && isContainerId(id) ? [lines.slice(index, index + 4)] : [],
    );
    const running = all.filter(([, state]) => state === 'running');
    if (running.length > 1) {
      return {
        cause: `the folder has ${running.length} dev containers`,
        advice: 'Stop all but one, or use docker:NAME.',
      };
    }
    const [id, , spelled, config] = running[0] ?? [];
    if (!id) {
      const state = plainLine(all[0]?.[1] ?? '', 20);
      return {
        cause: state ? `the dev container is not running: it is ${state}` : 'the folder has no dev container',
        advice: start,
      };
    }
    const flags = [`--container-id=${id}`, `--workspace-folder=${spelled}`, ...(config ? [`--config=${config}`] : [])];
    return { identity: id, hop: devcontainerHop(folder, flags, engine), pin: isFixed ? undefined : `that of ${real}` };
  }

  const isFixed = /^(\/|~\/|~$)/.test(folder);
  return {
    id: `devcontainer:${escapeText(folder)}`,
    client: 'devcontainer',
    sameMachine: true,
    // The CLI applies the configured user, folder and variables, and makes a terminal if it is on one.
    wrap: (inner) => [...inDockerContext(context), ...scriptArgv(EXEC, ...found, ...inner)],
    explain: (output) =>
      firstMatch(output, [
        [
          /devcontainer.?: ((command )?not found|No such file)|devcontainer ENOENT/,
          '`devcontainer` is not installed where this hop starts',
          'Install it with `npm install --global @devcontainers/cli`, or enter the container as docker:NAME.',
        ],
        [
          /docker: (command )?not found/,
          '`docker` is not installed where this hop starts',
          'Install it, or put it on PATH.',
        ],
        [/Dev container config .* not found/, 'its devcontainer.json is gone', 'Put it back, or use docker:NAME.'],
        [/Dev container not found|is not running/, 'the dev container is not running', start],
        ...DOCKER_TROUBLE,
      ]),
    lookUp: { argv: scriptArgv(FIND, folder), first: true, pins: !isFixed, read },
  };
}
