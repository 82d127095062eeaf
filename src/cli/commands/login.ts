import { existsSync, readdirSync, readlinkSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { EnvhopError, hasCode } from '../../base/error.ts';
import { type DeskMessage, desksFolder } from '../../link/prompts/desk.ts';
import { askOwnUser } from '../../link/prompts/find-person.ts';
import type { Interview } from '../../link/prompts/person.ts';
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
  for (const name of existsSync(desksFolder()) ? readdirSync(desksFolder()) : []) {
    const sign = join(desksFolder(), name);
    await visit(readlinkSync(sign), outcomes).catch((error: unknown) => {
      if (!hasCode(error, 'ENOENT') && !hasCode(error, 'ECONNREFUSED')) throw error;
      // Its process was killed before it could remove the sign.
      rmSync(sign, { force: true });
    });
  }
  if (outcomes.length === 0) console.log('No running envhop is waiting for a login.');
  return outcomes.every(Boolean) ? 0 : 1;
}

async function visit(path: string, outcomes: boolean[]): Promise<void> {
  const desk = connect(path);
  let interview: Interview | undefined;
  try {
    for await (const line of createInterface(desk)) {
      const message: DeskMessage = JSON.parse(line);
      if ('question' in message) {
        interview ??= await askOwnUser();
        if (!interview) throw new EnvhopError('`envhop login` needs a terminal.');
        desk.write(`${JSON.stringify((await interview.ask(message.question)) ?? null)}\n`);
        continue;
      }
      interview?.end();
      interview = undefined;
      outcomes.push(message.problem === undefined);
      console.log(message.problem ?? `Connected to ${message.target}. The agent can try again.`);
    }
  } finally {
    interview?.end();
    desk.destroy();
  }
}
