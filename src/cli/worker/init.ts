import { initProject } from '../../workers/init.ts';
import { findProject } from '../../workers/project.ts';
import { projectRules } from '../../workers/project-rules.ts';
import type { Command } from '../command.ts';
import { warn } from '../print.ts';
import { UsageError } from '../usage.ts';

const TRUST = `A worker that you start by hand runs the guard only once you trust it:
  Codex         skips an untrusted hook without a word. Start it in this folder, and trust the hook under /hooks.
  Claude Code   asks whether you trust the folder.
Workers that \`envhop worker\` runs have the rules and the guard without these files.`;

interface Options {
  readonly everyone?: true;
  readonly workersOnly?: true;
}

export function declareInit(command: Command): void {
  command
    .description(
      "Adds the workers' rules to AGENTS.md, and the guard to .codex/hooks.json and .claude/settings.json. Only " +
        'workers that you start by hand need them. It is safe to repeat, and updates what an earlier run wrote.',
    )
    .option('--everyone', 'Let the hook judge every agent in the project, your own too')
    .option('--workers-only', 'Let the hook spare agents that are not workers (the default)')
    .runs(init);
}

async function init({ everyone, workersOnly }: Options): Promise<number> {
  if (everyone && workersOnly) throw new UsageError('Give --everyone or --workers-only, not both.');
  const project = await findProject();
  const rules = await projectRules(project, warn);
  for (const [name, changed] of initProject(project.root, rules, !everyone)) {
    console.log(`${changed ? 'Wrote' : 'Kept '} ${name}`);
  }
  console.log(`\nCommit these files, and push them to ${rules.integrationBranch}: worktrees start from there.`);
  console.log(
    everyone
      ? 'The hook judges every agent here. Each needs envhop, and can push only a branch of a worker.'
      : `The hook judges only agents that have ${rules.profileVariable} set, and so spares your own.`,
  );
  console.log(`\n${TRUST}`);
  return 0;
}
