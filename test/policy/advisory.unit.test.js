import { expect, test } from 'vitest';
import { LOCAL, parseTarget } from '../../src/hops/target.ts';
import { adviceFor } from '../../src/policy/advisory.ts';

const advise = (line, current = LOCAL, advised = []) => adviceFor(line, current, new Set(advised));

test.for([
  ['ssh box', 'ssh:box'],
  ['ssh -tt -p2222 -o ConnectTimeout=5 -l dev box uptime', 'ssh:dev@box:2222'],
  ['ssh box -p 22 ls -l', 'ssh:box:22'],
  ['ssh -o Port=23 -o "User me" ::1 ls', 'ssh:me@[::1]:23'],
  ['ssh ssh://dev@box:2222 ls', 'ssh:dev@box:2222'],
  ['cd x && timeout 5 /usr/bin/ssh box ls | head', 'ssh:box'],
  ['H=box; echo "$(ssh $H hostname)"', 'ssh:box'],
  ['bash -lc "docker exec -it -u root -e A=b --workdir /srv app ls"', 'docker:app'],
  ['sudo docker container exec app ls', 'docker:app'],
  ['docker run -d --gpus all -v a:/b --name train img:1 sleep 1d', 'docker:train'],
  ['ssh box docker exec app ls', 'ssh:box>docker:app'],
  [`ssh a "cd /srv && ssh b 'docker exec c ls'"`, 'ssh:a>ssh:b>docker:c'],
  ['ssh box <<EOF\ndocker exec app ls\nEOF', 'ssh:box>docker:app'],
  ['ssh box "docker exec $(cat name) ls"', 'ssh:box'],
  ['ssh box docker ps', 'ssh:box'],
  ['podman exec -it app ls', 'podman:app'],
  ['docker compose exec -T web ls', 'compose:web'],
  ['docker-compose -f a.yml -p shop exec --index 2 web ls', 'compose:shop/web:2'],
  ['devcontainer exec --workspace-folder "/srv/c++ app" make', 'devcontainer:/srv/c%2B%2B%20app'],
  ['kubectl exec -it web -- ls', 'k8s:web'],
  ['kubectl --context me@eks:c/1 -n shop exec pod/web -c app -- ls -n x', 'k8s:shop/web/app@me@eks:c/1'],
  ['ssh login srun --jobid=4711 --overlap --pty bash', 'ssh:login>slurm:4711'],
])('%j is advised to switch to %s', ([line, id]) => {
  const { target, hint } = advise(line);
  expect(target.id).toBe(id);
  expect(hint).toContain(`env_switch({"target":"${id}"})`);
});

test.for([
  'ssh-keygen -t ed25519',
  'git push origin main',
  'docker ps',
  'docker build -t exec .',
  'echo "ssh box"; grep -r \'docker exec app\' . # ssh box',
  'git commit -m "use ssh box ls"',
  "cat <<'EOF'\nssh box\nEOF",
  'which ssh docker; command -v ssh',
  'ssh -N -L 80:localhost:80 box',
  'ssh -V',
  'ssh -T git@example.com',
  'ssh -F other box ls',
  'ssh "$HOST" ls',
  'ssh "a\x1b[2J" ls',
  'docker --context far exec app ls',
  'docker run "a b"',
  'docker compose -f other.yml exec web ls',
  'docker compose run web ls',
  'kubectl get pods',
  'kubectl --kubeconfig other exec web -- ls',
  'kubectl --context "$C" exec web -- ls',
  'devcontainer exec --workspace-folder "$D" ls',
  'srun --gpus 1 train.sh',
  'envhop exec ssh:box -- docker exec app ls',
  'ssh box "unclosed',
])('%j gets no hint', (line) => {
  expect(advise(line)).toBeUndefined();
});

test('text that nests without end gets no hint', () => {
  expect(advise(`${'$('.repeat(500)}ssh box`)).toBeUndefined();
});

test('the id is counted from the current target', () => {
  expect(advise('docker exec app ls', parseTarget('ssh:box')).target.id).toBe('ssh:box>docker:app');
});

test('a target is advised once, and the host on the way to it not at all', () => {
  expect(advise('ssh box docker exec app ls', LOCAL, ['ssh:box>docker:app'])).toBeUndefined();
  expect(advise('ssh a ls; ssh b ls', LOCAL, ['ssh:a']).target.id).toBe('ssh:b');
});

test('the hint says what has to be there first', () => {
  expect(advise('docker run --rm reg.example:5000/lab/python:3.12 python -V').hint).toContain(
    '(docker run -d --name python-work reg.example:5000/lab/python:3.12 sleep infinity) and call env_switch({"target":"docker:python-work"})',
  );
  expect(advise('ssh -J gate box ls').hint).toContain('The jump host must be in the ssh config.');
});
