import { existsSync, readdirSync, readlinkSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { EnvhopError, hasCode } from '../../base/error.ts';
import { askOwnUser } from './find-person.ts';
import { type LoginMessage, loginsFolder, MESSAGE_VERSIONS } from './login-messages.ts';
import type { Prompter } from './person.ts';

export interface LoginOutcome {
  readonly target: string;
  readonly problem?: string;
}

/** Lends this terminal to each envhop that waits for a login. */
export async function* answerWaitingLogins(): AsyncGenerator<LoginOutcome> {
  const folders = MESSAGE_VERSIONS.map((version) => loginsFolder(version)).filter((folder) => existsSync(folder));
  for (const shortcut of folders.flatMap((folder) => readdirSync(folder).map((name) => join(folder, name)))) {
    try {
      yield* answer(readlinkSync(shortcut));
    } catch (error) {
      if (!hasCode(error, 'ENOENT', 'ECONNREFUSED')) throw error;
      // Its process was killed before it could remove the link.
      rmSync(shortcut, { force: true });
    }
  }
}

async function* answer(path: string): AsyncGenerator<LoginOutcome> {
  const server = connect(path);
  let prompter: Prompter | undefined;
  // After a question the keyboard is raw, so Ctrl-C does not end this process by itself.
  const timer = setInterval(() => prompter?.hasGivenUp && server.end(), 250);
  try {
    for await (const line of createInterface(server)) {
      const message: LoginMessage = JSON.parse(line);
      if ('target' in message) {
        prompter?.end();
        prompter = undefined;
        yield message;
        continue;
      }
      prompter ??= await askOwnUser();
      if (!prompter) throw new EnvhopError('unsupported', '`envhop login` needs a terminal.');
      if ('notice' in message) prompter.tell?.(message.notice);
      else server.write(`${JSON.stringify((await prompter.ask(message.question)) ?? null)}\n`);
    }
  } finally {
    clearInterval(timer);
    prompter?.end();
    server.destroy();
  }
}
