import type { Readable } from 'node:stream';
import { setImmediate as nextTick } from 'node:timers/promises';
import { EnvhopError } from '../../../base/error.ts';
import { quote } from '../../../base/quote.ts';
import { readSettings } from '../../../config/settings.ts';
import { readGrants } from '../../../policy/grants.ts';
import type { LaunchOptions } from '../../../threads/launch-options.ts';
import { type Ending, exitOnSignals, runClient } from '../../client.ts';
import { AppServer } from '../app-server.ts';
import { Endpoint, TOKEN_VARIABLE } from '../endpoint.ts';
import { VET_HOOKS } from '../hooks/vet.ts';
import { PINNED_VERSION } from '../install/pinned.ts';
import { versionOf } from '../install/pinned-package.ts';
import { copyWithTargets } from '../labels/json-output.ts';
import {
  type CodexArguments,
  hasFlag,
  isConversation,
  isKnownCommand,
  OWN_FLAGS,
  parseArguments,
} from './arguments.ts';
import { nativeProgram, provideCodex } from './binary.ts';
import { untestedWarning } from './choose.ts';
import { HeadStart } from './head-start.ts';
import { toFlags } from './overrides.ts';
import { planLaunch } from './plan.ts';
import { preflight } from './preflight.ts';
import { asExec, isReviewInTarget } from './review.ts';

export async function launchCodex(
  argv: readonly string[],
  asParsed: CodexArguments,
  launchOptions: LaunchOptions,
): Promise<Ending> {
  exitOnSignals();
  const typed = await readNewWords(argv, asParsed);
  const args = isReviewInTarget(typed) && !hasFlag(typed, '--help') ? asExec(typed) : typed;
  if (!isConversation(args.command) || hasFlag(args, '--help') || hasFlag(args, '--version'))
    return runPlain(argv, args);

  const plan = planLaunch(args);
  if (launchOptions.start?.bring)
    (await import('../../../threads/bring/arrival.ts')).projectToBring(plan.cwd, launchOptions.start.target);
  const settings = readSettings();
  // A damaged file is reported now, to the person, and not later to the model.
  readGrants();
  const endpoint = new Endpoint();
  await endpoint.listen();
  const headStart = new HeadStart(
    (binary, config) =>
      new AppServer({
        program: nativeProgram(binary),
        args: [...toFlags(config), ...(hasFlag(args, '--strict-config') ? ['--strict-config'] : [])],
        cwd: plan.cwd,
        env: { ...process.env, ...unproxiedLoopback(), [TOKEN_VARIABLE]: endpoint.token },
      }),
  );
  const [checked, { startSession }] = await Promise.all([
    preflight(args, plan, endpoint.mcpUrl, { moreHooks: launchOptions.vet && VET_HOOKS, headStart }),
    // Most of envhop loads while Codex starts, which it has been told to by the next tick.
    nextTick().then(loadTheRest),
  ]).catch(async (error: unknown) => {
    await headStart.stop();
    throw error;
  });
  const warning = untestedWarning(checked.version);
  if (warning) console.error(`envhop: ${warning}`);
  const server = await headStart.serverFor(checked.binary, checked.config);
  const session = await startSession({ args, plan, checked, settings, launchOptions, server, endpoint });
  let serverError: EnvhopError | undefined;
  void server.ended.then((error) => {
    serverError = error;
    return session.close();
  });
  try {
    await session.connectAhead();
    const { command, positionals } = checked.client;
    const remote = ['--remote', `unix://${session.socket}`];
    const words = [
      ...command,
      ...remote,
      ...plan.clientFlags,
      ...(plan.batch ? [] : checked.tuiFlags),
      ...(positionals.length > 0 ? ['--', ...positionals] : []),
    ];
    const copy = hasFlag(args, '--json') ? (from: Readable) => copyWithTargets(from, process.stdout) : undefined;
    // npm's launcher only tells the TUI how to offer an update.
    const client = plan.batch ? nativeProgram(checked.binary) : checked.binary.command;
    const ending = await runClient(client, words, { copyOutput: copy });
    if (serverError) throw serverError;
    const thread = session.latestThread();
    if (!plan.batch && ending === 0 && thread) {
      // Only the pinned Codex's last lines are known.
      const isErased = checked.version === PINNED_VERSION && session.eraseLastLines();
      if (!isErased) console.log("Codex's server has ended, so `codex --remote` cannot reconnect.");
    }
    if (!plan.batch && typeof ending === 'number') await session.askAboutJobs();
    if (!plan.batch && thread?.hasHistory)
      console.log(`To continue with envhop, run: ${resumeCommand(launchOptions, thread.id)}`);
    return ending;
  } finally {
    await server.stop();
    await session.close();
    endpoint.close();
  }
}

async function loadTheRest() {
  const [session] = await Promise.all([import('../session.ts'), import('../tool-handler.ts'), import('ws')]);
  return session;
}

function resumeCommand({ allow, unconfined, create = [], runtime }: LaunchOptions, threadId: string): string {
  const grants = Object.entries({ allow, unconfined, create });
  const flags = grants.flatMap(([name, patterns]) => patterns.flatMap((one) => [`--${name}`, one]));
  return quote('envhop', 'codex', ...flags, ...(runtime ? ['--runtime', runtime] : []), 'resume', threadId);
}

/** Asks Codex about the words that envhop does not know, so that no flag's value or new command becomes a prompt. */
async function readNewWords(argv: readonly string[], asParsed: CodexArguments): Promise<CodexArguments> {
  const unknown = { command: false, flag: false };
  parseArguments(argv, {
    isCommand() {
      unknown.command = true;
      return false;
    },
    valueCount() {
      unknown.flag = true;
      return 0;
    },
  });
  if (!unknown.command && !unknown.flag) return asParsed;
  const binary = await provideCodex();
  // The pinned Codex's commands are all known, so the word is a prompt.
  if (!unknown.flag && binary.packageFolder && versionOf(binary.packageFolder) === PINNED_VERSION) return asParsed;
  const { vocabularyOf } = await import('./ask-codex.ts');
  return parseArguments(argv, vocabularyOf(nativeProgram(binary)));
}

async function runPlain(argv: readonly string[], { command, flags }: CodexArguments): Promise<Ending> {
  const own = flags.find((flag) => OWN_FLAGS.includes(flag.name));
  if (own) {
    const message = `${own.name} is for a conversation, and this command of Codex's runs locally without one.`;
    throw new EnvhopError('invalid-input', message);
  }
  if (!isKnownCommand(command))
    console.error(
      `envhop: \`codex ${command.join(' ')}\` is new to envhop, so it runs locally, without envhop's tools.`,
    );
  return runClient((await provideCodex()).command, argv);
}

/** Codex would otherwise send its calls to envhop, token and all, through the user's HTTP proxy. */
function unproxiedLoopback(): NodeJS.ProcessEnv {
  if (!Object.keys(process.env).some((name) => /^(https?|all)_proxy$/i.test(name))) return {};
  const hosts = [process.env.NO_PROXY ?? process.env.no_proxy, '127.0.0.1'].filter(Boolean).join(',');
  return { NO_PROXY: hosts, no_proxy: hosts };
}
