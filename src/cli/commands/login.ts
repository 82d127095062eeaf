import { answerWaitingLogins } from '../../machine/connections.ts';
import { refuseAgent } from '../../policy/agent.ts';
import type { Command } from '../command.ts';

export function declare(command: Command): void {
  command
    .description(
      'Lends this terminal to a running envhop that met a password, a second factor or a new host key and had nowhere ' +
        'to ask, as under an editor. That envhop connects again, you answer here, and its agent can then go on.',
    )
    .runs(login);
}

async function login(): Promise<number> {
  refuseAgent('`envhop login`');
  const outcomes: boolean[] = [];
  for await (const { target, problem } of answerWaitingLogins()) {
    outcomes.push(problem === undefined);
    console.log(problem ?? `Connected to ${target}. The agent can try again.`);
  }
  if (outcomes.length === 0) console.log('No running envhop is waiting for a login.');
  return outcomes.every(Boolean) ? 0 : 1;
}
