// The evaluation with a scripted model. Codex, ssh and Docker are real, and so is every text that is counted.
import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { envhopCall, PLAIN_MODEL } from '../lab/agent.js';
import { lab, newUser, writeCodexConfig } from '../lab/lab.js';
import { startModel } from '../lab/model.js';
import { attempt, SIDES } from './attempt.js';
import { compare, tableOf } from './compare.js';
import { COMMON_HELP, withOptions } from './options.js';
import { withSite } from './site.js';

const HELP = `Usage: npm run eval:replay -- [OPTIONS]

Replays fixed calls through real Codex, with and without envhop, and counts the tokens in calls, results and schemas.

${COMMON_HELP}`;

const COLUMNS = { Calls: 'calls', 'In calls': 'inCalls', 'In results': 'inResults', 'In schemas': 'inSchemas' };

await withOptions(HELP, {}, async ({ tasks, runs, json }) => {
  if (!lab.dockerHost) throw new Error('The tasks need a Docker engine, and none answers.');
  const [model, user] = [await startModel(), newUser()];
  writeCodexConfig(user, { url: model.url, model: PLAIN_MODEL });
  // Codex runs commands in a login shell, which would lose the lab's `ssh`.
  for (const profile of ['.profile', '.zprofile']) writeFileSync(join(user.home, profile), `PATH=${lab.path}\n`);
  const place = { hosts: Object.keys(lab.hosts), env: user.env, dockerArgs: `--label ${basename(lab.dir)}` };
  const attempts = await withSite(place, (site) =>
    compare(site, tasks, runs, (task, side, words, cwd) =>
      replay(model, { env: user.env, cwd }, site, task, side, words),
    ),
  ).finally(model.close);
  const table = `Scripted replay: fixed calls, and no real model.\n\n${tableOf(attempts, COLUMNS)}`;
  console.log(json ? JSON.stringify(attempts, null, 2) : table);
  if (!attempts.every(({ solved }) => solved)) process.exitCode = 1;
});

async function replay(model, where, site, task, side, words) {
  let lastRequest;
  const { prompt } = model.turn(async (agent) => {
    // As a model writes the call, without the option that the tests add.
    const shell = (cmd) => agent.shell(cmd, { yield_time_ms: undefined });
    const answer = await task.scripts[side](
      { shell, call: (name, input) => agent.call(envhopCall(name, input)) },
      site,
    );
    lastRequest = agent.body;
    return answer;
  }, words);
  const { fault, answer, calls } = await attempt(SIDES[side](site), prompt, where);
  if (fault || !lastRequest) return { fault: fault ?? String(model.failures.at(-1)) };
  return { answer, calls, ...tokensIn(lastRequest) };
}

/** The last request holds the whole conversation. */
function tokensIn({ input, tools }) {
  const total = (texts) => texts.reduce((sum, text) => sum + countTokens(text), 0);
  const firstCall = input.findIndex((item) => item.call_id);
  const [calls, others] = [true, false].map((wanted) =>
    input.slice(firstCall).filter((item) => item.type.endsWith('_call') === wanted),
  );
  return {
    inCalls: total(calls.flatMap((call) => [call.name, call.arguments ?? call.input])),
    // With what Codex and envhop say between calls, such as the description of a new environment.
    inResults: total(others.flatMap((item) => item.output ?? item.content ?? []).map((part) => part.text ?? part)),
    inSchemas: countTokens(JSON.stringify(tools)),
  };
}
