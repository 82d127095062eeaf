import { EnvhopError } from '../../base/error.ts';
import { visibleLine } from '../../base/visible.ts';
import { DECISIONS } from '../../policy/consent.ts';
import { declined } from '../../policy/refusals.ts';
import type { CommandRequest, Permitted } from '../../threads/agent.ts';
import { TOOL_PREFIX } from './names.ts';
import type { Rules } from './rules.ts';

/** Claude Code judges each command that is in a call. A setup that a resume runs again is in none, so envhop does. */
export async function permitEarlierSetup(
  { purpose, line, place, ask }: CommandRequest,
  mode: string | undefined,
  rules: Rules,
): Promise<Permitted> {
  if (purpose !== 'earlier setup') return {};
  const ruled = rules.judge(`${TOOL_PREFIX}env_switch`, line, { builtIns: ['Bash'] });
  if (ruled === 'deny') throw new EnvhopError('refused', 'a permission rule denies it.');
  // Plan mode runs only what Claude Code knows to be read-only, or what the person approves.
  if (mode !== 'plan' && (ruled === 'allow' || (!ruled && mode === 'bypassPermissions'))) return {};
  const question = `Run this setup in ${place.target.id} again, as before the resume? ${visibleLine(line)}`;
  const [answer] = (mode !== 'dontAsk' && (await ask?.([question], { isYesOrNo: true }))) || [];
  if (!answer) throw new EnvhopError('refused', 'it needs approval, and nobody was asked.');
  if (answer === 'no') throw declined('it');
  return { decision: DECISIONS[answer] };
}
