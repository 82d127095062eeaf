import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { quote } from '../../src/base/quote.ts';
import { UNKNOWN, UnreadableError } from '../../src/policy/shell/events.ts';
import { commandsIn } from '../../src/policy/shell/walk.ts';

const probes = (text) => [...commandsIn(text, '/repo', '/home/me')].filter(({ program }) => program === 'probe');
const show = (words) => words.join('|').replaceAll(UNKNOWN, '?');

test.for([
  ["\"pr\"obe a\\ b '' $'\\x41' >out 2>&1", ['a b||A']],
  ['echo "a $(probe 1) `probe 2`" <(probe 3) ${x:-$(probe 4)} $(( $(probe 5) ))', ['1', '2', '3', '4', '5']],
  ['cat <<EOF\nprobe 1\n$(probe 2)\nEOF\ncat <<"EOF"\n$(probe 3)\nEOF', ['2']],
  ['A="1 2"; B=($A "3 4"); probe $A "$A" "${B[@]}" $C ~/x', ['1|2|1 2|1|2|3 4|?|/home/me/x']],
  ['A=1; (A=2); A=3 true; probe $A; true || A=4; probe $A', ['1', '?']],
  ["A=1; export B=2; C=3 sh -c 'probe $A $B $C $1' sh 4", ['?|2|3|4']],
  ['for x in 1 2; do probe $x; done; while read x; do probe $x; done', ['1', '2', '?']],
  ['f() { shift; probe "$@"; f; }; g() { probe 0; }; f 1 "2 3"', ['2 3']],
  ['case b in a) probe 1;; b) probe 2;; *) probe 3;; esac', ['2']],
  ['if [ -f x ]; then probe 1; elif probe 2; then :; else [[ $(probe 3) ]]; fi', ['1', '2', '3']],
  ['eval "probe 1"; echo probe 2 | sh; bash -s <<< "probe 3"; trap "probe 4" EXIT', ['1', '2', '3', '4']],
  ['cat >x <<"EOF"\nprobe "$1"\nEOF\nsh x 1; ./x 2; . ./x 3; bash -n x', ['1', '2', '3']],
  ['sudo -u me env A=1 nice -n 5 timeout -s KILL 5 stdbuf -oL flock f probe -n', ['-n']],
  ['ls | xargs -n1 probe 1; find . -exec probe {} 2 \\; ; xargs -I% probe % 3', ['1|?', '?|2', '?|3']],
  ['$(which probe) 1; command -v probe; su -c "probe 2" me', ['1', '2']],
])('%j runs the probe with %j', ([text, expected]) => {
  expect(probes(text).map(({ args }) => show(args))).toEqual(expected);
});

test.for([
  ['podman exec -it --detach-keys= app probe', 'podman:app'],
  ['docker compose exec -T --index 1 web probe', 'compose:web:1'],
  ['docker-compose exec web probe', 'compose:web'],
  ['docker compose -p other exec web probe', 'compose:other/web'],
  ['docker compose -f other.yml exec web probe', ''],
  ['kubectl exec -it pod/web -- probe -c', 'k8s:web'],
  ['kubectl -n prod exec web -c app -- probe', 'k8s:prod/web/app'],
  ['kubectl exec deploy/web -- probe', ''],
  ['ssh login srun --jobid 47 --overlap -N1 --pty probe', 'ssh:login|slurm:47'],
  ['srun --gres=gpu:1 --time 5 probe', ''],
  ['apptainer -s exec --cleanenv --pwd /a instance://app probe', 'apptainer:app'],
  ['singularity exec --nv -B /data torch.sif probe', ''],
  ['docker run --rm --entrypoint sh img -c probe', 'docker:img-work'],
  ['envhop exec ssh:a -- probe', ''],
  ['envhop jobs run ssh:a --cwd /srv -- probe', ''],
  ['envhop run ssh:a --image x --flag --init --artifact "*.png" --detach -- probe -- x', ''],
  ['envhop run --each ssh:a --each=ssh:b -- eval "true; probe"', ''],
  ['envhop run ssh:a -- sh -c "cd x && probe"', ''],
])('%j goes through %j', ([text, hops]) => {
  expect(probes(text).map(({ route }) => route.length > 0 && show(route.map(({ hop }) => hop)))).toEqual([hops]);
});

test("envhop's --cwd is the folder of the command, and not a flag of the command's own", () => {
  const text = 'envhop exec --cwd /srv ssh:a -- probe --cwd /other; envhop shell ssh:a -- probe --cwd /other';
  expect(show(probes(text).map(({ cwd }) => cwd))).toBe('/srv|?');
});

test('the working folder is followed, and ends with its subshell', () => {
  const text = 'cd a && probe; (cd /b; probe); pushd c; probe; popd; env -C .. probe; cd; probe; cd $X; probe';
  expect(show(probes(text).map(({ cwd }) => cwd))).toBe('/repo/a|/b|/repo/a/c|/repo|/home/me|?');
});

test.for([
  ['echo "a', /quot|unterminated/i],
  ['sh -c "if true"', /then/],
  [`${'env '.repeat(100)}true`, /nests/],
  [`${'for a in 1 2 3 4 5 6 7 8; do '.repeat(8)}:${'; done'.repeat(8)}`, /steps/],
  [`a=12345678; ${'a=$a$a; '.repeat(40)}`, /too long/],
])('%j is unreadable', ([text, reason]) => {
  expect(() => probes(text)).toThrow(reason);
  expect(() => probes(text)).toThrow(UnreadableError);
});

test('quoted words come back whole through any nesting of clients', () => {
  const word = fc.string({ unit: fc.constantFrom(...'a \'"\\$`*;\n#~{,}é'), maxLength: 6 });
  const wrap = fc.constantFrom('ssh box', 'docker exec app sh -c', 'eval', 'sudo bash -lc');
  fc.assert(
    fc.property(fc.array(word, { maxLength: 3 }), fc.array(wrap, { maxLength: 3 }), (args, wraps) => {
      const text = wraps.reduce((inner, outer) => `${outer} ${quote(inner)}`, quote('probe', ...args));
      expect(probes(text).map((command) => command.args)).toEqual([args]);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('words are expanded as bash expands them', () => {
  const piece = fc.constantFrom(
    'a',
    ' ',
    '${A}',
    '"$A"',
    '${E}',
    '"$E"',
    "''",
    '\\ ',
    '"$@"',
    '$*',
    '$(echo "x  y")',
    '$2',
  );
  const lines = fc.sample(fc.array(piece, { maxLength: 4 }), { seed: 1, numRuns: 300 });
  const text = `A=' 1  2 '; E=; set -- 'p q' r\n${lines.map((pieces) => `probe ${pieces.join('')}`).join('\n')}`;
  const prelude = 'probe() { for a; do printf "<%s>" "$a"; done; echo; }; ';
  const ours = probes(text).map(({ args }) => args.map((arg) => `<${arg}>`).join(''));
  const theirs = execFileSync('bash', ['-c', prelude + text], { encoding: 'utf8' });
  expect(ours).toEqual(theirs.split('\n').slice(0, -1));
});
