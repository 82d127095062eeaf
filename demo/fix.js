// The demo's first script for the model: a local repository's failing test is fixed in a container on a host.
import { execFileSync } from 'node:child_process';
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const FIX = `*** Begin Patch
*** Update File: mean.sh
@@
-echo $((sum / ($# + 1)))
+echo $((sum / $#))
*** End Patch`;

/** Makes the user's project a repository with a failing test and an ignored secret. Returns its git. */
export function makeRepository({ project, env }) {
  const git = (...args) => execFileSync('git', args, { cwd: project, env, encoding: 'utf8' });
  cpSync(new URL('project', import.meta.url), project, { recursive: true });
  writeFileSync(join(project, '.gitignore'), '.env\n');
  writeFileSync(join(project, '.env'), 'TOKEN=stays-on-this-machine\n');
  git('init', '--quiet');
  git('add', '.');
  git('-c', 'user.name=Demo', '-c', 'user.email=demo@example.com', 'commit', '--quiet', '--message=Add mean.sh');
  return git;
}

/** `report(action, result)` gets each call with the result that the model really got. */
export async function fixTest(agent, target, report = () => {}) {
  report(`env_switch ${target}, bring`, await agent.switch(target, { bring: true }));
  report('$ ls -A && sh test.sh', await agent.shell('ls -A && sh test.sh'));
  report('apply_patch mean.sh', await agent.patch(FIX));
  report('$ sh test.sh', await agent.shell('sh test.sh'));
  return 'mean.sh divided by one too many. The test passes now.';
}
