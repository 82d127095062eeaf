import { execSync, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { newUser } from '../../lab/lab.js';
import { ROOT } from '../../lab/programs.js';
import { interleave, reportRatio } from '../measure.js';

const { bin } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));

const CASES = [
  ['ordinary work', 'cd src && npm test 2>&1 | tail -20; git status --short', 0],
  ['a forced push', 'ssh box "cd app && git push --force origin main"', 2],
  ['a good push, which asks git', 'git push -u origin HEAD', 0],
];

export default async function start() {
  const { project: cwd, env } = newUser();
  const identity = '-c user.name=Bench -c user.email=bench@example.com';
  execSync(`git init -q -b claude/app-1-bench && git ${identity} commit -q --allow-empty -m Start`, { cwd, env });
  const node = (args, input, expected) => () => {
    const { status } = spawnSync(process.execPath, args, { cwd, env, input });
    if (status !== expected) throw new Error(`node ${args.join(' ')} ended with ${status}.`);
  };
  const jobs = CASES.map(([, command, code]) => {
    const event = JSON.stringify({ tool_name: 'Bash', tool_input: { command }, cwd });
    return node([join(ROOT, bin.envhop), 'guard'], event, code);
  });
  const [bare, ...times] = await interleave(21, node(['-e', '0'], '', 0), ...jobs);
  const [alone, version] = await interleave(
    21,
    node(['-e', '0'], '', 0),
    node([join(ROOT, bin.envhop), '--version'], '', 0),
  );
  reportRatio('--version / `node -e 0`', version, alone, 2);
  for (const [index, [work]] of CASES.entries()) reportRatio(`guard: ${work}`, times[index], bare, 2);
}
