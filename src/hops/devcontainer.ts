import { posix } from 'node:path';
import { EnvhopError } from '../base/error.ts';
import { plainLine } from '../base/text.ts';
import { DOCKER_TROUBLE, isContainerId } from './containers.ts';
import { escapeText, unescapeText } from './free-text.ts';
import { type Explanation, firstMatch, type Hop, type HopKind, type Meaning } from './hop.ts';

const FOLDER = 'devcontainer.local_folder';

// The CLI matches the folder as text, so a symbolic link to it would find nothing, and it is silent when Docker refuses.
// This prints the real folder, then for each of its containers: id, state, the folder as spelled then, and its config.
const FIND = `case $1 in '~' | '~/'*) set -- "$HOME\${1#?}" ;; /*) ;; *) set -- "./$1" ;; esac
all=$(docker ps --all --no-trunc --filter label=${FOLDER} --format \\
  '{{.ID}} {{.State}}\\n{{.Label "${FOLDER}"}}\\n{{.Label "devcontainer.config_file"}}') || exit
cd -P "$1" 2>/dev/null || exit 0
pwd
printf '%s\\n' "$all" | while read -r id state && IFS= read -r folder; do
  IFS= read -r config
  [ ! "$folder" -ef . ] || printf '%s\\n' "$id" "$state" "$folder" "$config"
done`;

// The CLI exits without waiting for a full pipe, which cuts off the end of the output. Blocking writes leave none queued.
const BLOCKING = 'for(const{_handle}of[process.stdout,process.stderr])_handle&&_handle.setBlocking(true)';
const EXEC = `NODE_OPTIONS="$NODE_OPTIONS --import=data:text/javascript,${BLOCKING}" exec devcontainer exec "$@"`;

export const devcontainer: HopKind = {
  kind: 'devcontainer',
  parse: (name) => devcontainerHop(folderIn(name)),
  example: '/srv/app',
  listing: {
    needs: 'docker',
    script: `docker ps --filter label=${FOLDER} --format '{{.Names}}|{{.Label "${FOLDER}"}}'`,
    read: (rows) => rows.map(([name = '', ...folder]) => [escapeText(folder.join('|')), name]),
  },
};

function folderIn(name: string): string {
  const folder = unescapeText(name);
  // With "..", a grant for /srv/* would reach any folder.
  if (folder === '' || folder.startsWith('-') || folder.split('/').includes('..')) {
    throw new EnvhopError('a devcontainer hop is devcontainer:FOLDER, with no ".." in the folder');
  }
  const plain = posix.normalize(folder).replace(/(?<=.)\/$/, '');
  return /^[-~]/.test(plain) && !folder.startsWith('~') ? `./${plain}` : plain;
}

function devcontainerHop(folder: string, found = [`--workspace-folder=${folder}`]): Hop {
  const start = 'Start it with `devcontainer up` in that folder, or open the folder in your editor.';

  function read(output: string): Meaning | Explanation {
    const [real, ...lines] = output.split('\n');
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
    return { identity: id, hop: devcontainerHop(folder, flags), pin: isFixed ? undefined : `that of ${real}` };
  }

  const isFixed = /^(\/|~\/|~$)/.test(folder);
  return {
    id: `devcontainer:${escapeText(folder)}`,
    client: 'devcontainer',
    sameMachine: true,
    // The CLI applies the configured user, folder and variables, and makes a terminal if it is on one.
    wrap: (inner) => ['sh', '-c', EXEC, 'sh', ...found, ...inner],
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
    lookUp: { argv: ['sh', '-c', FIND, 'sh', folder], first: true, pins: !isFixed, read },
  };
}
