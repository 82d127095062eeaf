import { parseArguments } from '../../agents/claude/arguments.ts';
import { launchClaude } from '../../agents/claude/launch.ts';
import { endLike } from '../../agents/client.ts';
import { refuseUnquotedTarget } from '../redirect.ts';
import { readLaunchOptions, TARGET_FLAGS_HELP } from '../target-flags.ts';
import { asUsage } from '../usage.ts';

export const HELP = `Usage: envhop claude [OPTIONS] [CLAUDE ARGS...]

Runs Claude Code with envhop's tools, with which each agent can move its commands and file work to a target.

  --allow PATTERN        Let agents enter the matching targets in this run; repeatable
${TARGET_FLAGS_HELP}

Everything else goes to Claude Code; see \`claude --help\`.

  envhop claude
  envhop claude --target ssh:box+docker:app
  envhop claude --continue
  envhop claude --allow ssh:box -p 'Why is the disk on box full?' --allowedTools mcp__envhop`;

export async function run(argv: string[]): Promise<number> {
  refuseUnquotedTarget();
  const args = asUsage(() => parseArguments(argv));
  const launchOptions = await readLaunchOptions((flag) => (flag === '--unconfined' ? [] : args.taken[flag]));
  return endLike(await launchClaude(args, launchOptions));
}
