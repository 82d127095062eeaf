// The evaluation with the user's own Codex, model and hosts.
import { attempt, SIDES } from './attempt.js';
import { compare, tableOf } from './compare.js';
import { COMMON_HELP, withOptions } from './options.js';
import { withSite } from './site.js';

const HELP = `Usage: npm run eval -- --host HOST --host HOST --full-access [OPTIONS]

Gives your Codex the same tasks with and without envhop, and compares tokens, calls and success. It uses your login.

  --host HOST     An SSH host with Docker, which asks for no password; give two
  --full-access   Agree that the model works unattended, with no sandbox, here and on those hosts
  --model NAME    Default: the one in your Codex config
${COMMON_HELP}`;

const COLUMNS = { Calls: 'calls', 'Input tokens': 'input', 'Of them cached': 'cached', 'Output tokens': 'output' };

const OPTIONS = {
  host: { type: 'string', multiple: true, default: [] },
  'full-access': { type: 'boolean' },
  model: { type: 'string' },
};

await withOptions(HELP, OPTIONS, async ({ host: hosts, 'full-access': agreed, model, tasks, runs, json }) => {
  if (hosts.length !== 2 || hosts[0] === hosts[1] || !hosts.every((host) => /^\w[\w.@-]*$/.test(host))) {
    throw new Error(`Name two different hosts, each as an alias or user@host.\n\n${HELP}`);
  }
  if (!agreed) throw new Error('The model will work unattended, with no sandbox. To agree, add --full-access.');
  // Ctrl-C ends the attempt, and leaves time to clean up.
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort());
  const options = { codexArgs: model ? ['--model', model] : [], signal: stop.signal };

  const attempts = await withSite({ hosts }, (site) =>
    compare(site, tasks, runs, (_task, side, prompt, cwd) => attempt(SIDES[side](site), prompt, { ...options, cwd })),
  );
  console.log(json ? JSON.stringify(attempts, null, 2) : tableOf(attempts, COLUMNS));
  if (attempts.some(({ fault }) => fault)) process.exitCode = 1;
});
