import { EnvhopError } from '../base/error.ts';
import { scriptArgv } from '../base/script.ts';
import { plainLine } from '../base/text.ts';
import { DOCKER_TROUBLE, isContainerId, splitContext } from './containers.ts';
import { dockerHop } from './docker.ts';
import { type Explanation, firstMatch, type Hop, type HopKind, type Meaning, rowsOf } from './hop.ts';
import FIND from './scripts/compose-find.sh';

const LABEL = 'com.docker.compose';
const label = (name: string) => `{{.Label "${LABEL}.${name}"}}`;
const FIELDS = ['{{.ID}}', '{{.State}}', ...['project', 'service', 'container-number'].map(label), '{{.Image}}'];
/** Leaves out what `docker compose run` has started. */
const PS = ['docker', 'ps', '--no-trunc', `--filter=label=${LABEL}.oneoff=False`, `--format=${FIELDS.join('|')}`];

export const compose: HopKind = {
  kind: 'compose',
  parse: composeHop,
  example: 'web',
  listing: { needs: 'docker', argv: PS, read: candidatesIn },
};

function composeHop(name: string): Hop {
  const [, project = '', service, replica] =
    /^(?:([a-z0-9][a-z0-9_-]*)\/)?(\w[\w.-]*)(?::([1-9]\d{0,5}))?$/.exec(name) ?? [];
  if (!service) throw new EnvhopError('invalid-input', 'a compose hop is compose:[PROJECT/]SERVICE[:REPLICA]');
  const byHand = `docker compose ${project && `-p ${project} `}`;
  const start = `Start it with \`${byHand}up -d ${service}\` on its host.`;

  // `docker compose exec` would take any replica, and ignores TERM. So the container is entered by its id.
  const inContainer = (id: string, context?: string): Hop => ({
    id: `compose:${name}`,
    client: 'docker',
    sameMachine: true,
    wrap: dockerHop(id, id, context).wrap,
    explain: (output) =>
      firstMatch(output, [
        [
          /no configuration file provided|Can't find a suitable configuration file/,
          'the folder where this hop starts has no Compose file',
          `Name the project too, as compose:PROJECT/${service}; \`envhop targets\` lists them.`,
        ],
        [/no such service/i, 'the project has no such service', 'See its services with `docker compose ps --all`.'],
        [
          /docker-compose: (command )?not found/,
          'Docker Compose is not installed where this hop starts',
          `Install it, or name the project too, as compose:PROJECT/${service}.`,
        ],
        [/is not running|No such container/, 'the service is stopped', start],
        ...DOCKER_TROUBLE,
      ]),
    lookUp: { argv: scriptArgv(FIND, project, service, ...PS, '--all'), first: true, pins: !project, read },
  });

  function read(output: string): Meaning | Explanation {
    const [context, listing] = splitContext(output);
    const all = containersIn(rowsOf(listing)).filter(({ number }) => replica === undefined || number === replica);
    const running = all.filter(({ state }) => state === 'running');
    const [only] = running;
    if (running.length > 1) {
      const choices = running.slice(0, 5).map(({ number }) => `compose:${name}:${Number(number)}`);
      return {
        cause: `the service has ${running.length} containers`,
        advice: `Pick one: ${choices.sort().join(', ')}.`,
      };
    }
    if (only)
      return {
        identity: only.id,
        hop: inContainer(only.id, context),
        pin: project ? undefined : `in the project ${only.project}`,
      };
    if (!all[0]) return { cause: `the service has no container${replica ? ` number ${replica}` : ''}`, advice: start };
    return { cause: `the service is not running: its container is ${plainLine(all[0].state, 20)}`, advice: start };
  }

  // No container has this id. Nothing is dialled before the look-up has given the real one.
  return inContainer('0'.repeat(64));
}

const containersIn = (rows: readonly string[][]) =>
  rows
    .map(([id = '', state = '', project, service, number, image = '']) => ({
      id,
      state,
      project,
      service,
      number,
      image,
    }))
    .filter(({ id }) => isContainerId(id));

function candidatesIn(rows: readonly string[][]): string[][] {
  const all = containersIn(rows).map((each) => ({ ...each, name: `${each.project}/${each.service}` }));
  const isScaled = (name: string) => all.filter((other) => other.name === name).length > 1;
  return all.map(({ name, number, image }) => [isScaled(name) ? `${name}:${number}` : name, image]).sort();
}
