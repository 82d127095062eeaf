import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { COMPOSE, composeFile, withCompose } from '../support/engines.js';
import { checkHop, listed, refusal } from '../support/hop-checks.js';
import { inRootLab, onHost, unique, WHERE } from '../support/hosts.js';
import { newPerson } from '../support/world.js';

const HOST = 'ssh:admin@h2';

// The project is the account's home folder, where the hop starts.
inRootLab(() =>
  onHost(
    'admin@h2',
    `echo '${composeFile('web', 'pair', 'stopped', 'unborn')}' >compose.yaml
    ${COMPOSE} up -d --scale pair=2 web pair stopped && ${COMPOSE} stop stopped && ${COMPOSE} run -d web`,
  ),
);

checkHop(() => ({ id: `${HOST}>compose:web`, name: 'web' }));

test('each running service is listed by an id that works from any folder, and a replica can be picked', async () => {
  const person = newPerson();
  const ids = Object.keys(await listed(person, HOST)).filter((id) => id.includes('compose:admin/'));
  expect(ids).toEqual(['pair:1', 'pair:2', 'web'].map((name) => `${HOST}>compose:admin/${name}`));
  const second = await onHost('h2', 'docker ps -q -f label=com.docker.compose.container-number=2');
  const { stdout } = await person.envhop(['exec', 'ssh:h2>compose:admin/pair:2', '--', 'hostname']);
  expect(stdout).toBe(`${second}\n`);
});

test.for([
  [`${HOST}>compose:pair`, 'has 2 containers. Pick one: compose:pair:1, compose:pair:2.'],
  [`${HOST}>compose:stopped`, 'its container is exited. Start it with `docker compose up -d stopped`'],
  [`${HOST}>compose:unborn`, 'the service has no container.'],
  [`${HOST}>compose:missing`, 'no such service'],
  ['ssh:guest@h2>compose:web', 'no permission to use Docker'],
  ['compose:web', 'has no Compose file. Name the project too'],
])('%s is refused: %s', async ([id, cause]) => {
  expect(await refusal(withCompose(newPerson()), id)).toContain(cause);
});

test("a grant for a service follows it when it is recreated, and not into another folder's project", async () => {
  const { envhop, shell, project } = withCompose(newPerson());
  const [one, two] = ['one', 'two'].map((name) => join(project, unique(name)));
  for (const cwd of [one, two]) {
    mkdirSync(cwd);
    writeFileSync(join(cwd, 'compose.yaml'), composeFile('db'));
    await shell(`${COMPOSE} up -d`, { cwd });
  }
  const asAgent = (cwd) =>
    envhop(['exec', 'compose:db', '--', 'sh', '-c', WHERE], { cwd, env: { ENVHOP_AGENT: '/none' } });
  await envhop(['allow', 'compose:db'], { cwd: one });
  expect((await asAgent(two)).stderr).toMatch(
    /was in the project one-\w+; now it is in the project two-.*needs a grant/,
  );
  await shell(`${COMPOSE} up -d --force-recreate`, { cwd: one });
  expect((await asAgent(one)).stdout).toBe('at:db\n');
});
