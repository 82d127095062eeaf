import type { Readable } from 'node:stream';
import { EnvhopError } from '../../../base/error.ts';
import { quote } from '../../../base/quote.ts';
import { readSettings } from '../../../config/settings.ts';
import { readGrants } from '../../../policy/grants.ts';
import type { LaunchOptions } from '../../../threads/launch-options.ts';
import { type Ending, exitOnSignals, runClient } from '../../client.ts';
import { AppServer } from '../app-server.ts';
import { Endpoint, TOKEN_VARIABLE } from '../endpoint.ts';
import { VET_HOOKS } from '../hooks/vet.ts';
import { copyWithTargets } from '../labels/json-output.ts';
import { startSession } from '../session.ts';
import { type CodexArguments, hasFlag, OWN_FLAGS } from './arguments.ts';
import { findCodexes, INSTALL_CODEX, nativeProgram } from './binary.ts';
import { toFlags } from './overrides.ts';
import { planLaunch } from './plan.ts';
import { preflight } from './preflight.ts';

const WITH_TARGETS = ['', 'resume', 'fork', 'agents', 'exec', 'exec resume', 'exec fork'];

export async function launchCodex(
  argv: readonly string[],
  args: CodexArguments,
  launchOptions: LaunchOptions,
): Promise<Ending> {
  const converses = WITH_TARGETS.includes(args.command.join(' '));
  if (!converses || hasFlag(args, '--help') || hasFlag(args, '--version')) return runPlain(argv, args);

  const plan = planLaunch(args);
  const settings = readSettings();
  // A damaged file is reported now, to the person, and not later to the model.
  readGrants();
  exitOnSignals();
  const endpoint = new Endpoint();
  await endpoint.listen();
  const checked = await preflight(args, plan, endpoint.mcpUrl, launchOptions.vet ? VET_HOOKS : {});
  const server = new AppServer({
    program: nativeProgram(checked.binary),
    args: [...toFlags(checked.config), ...(hasFlag(args, '--strict-config') ? ['--strict-config'] : [])],
    cwd: plan.cwd,
    env: { ...process.env, ...unproxiedLoopback(), [TOKEN_VARIABLE]: endpoint.token },
  });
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
    const ending = await runClient(checked.binary.command, words, { copyOutput: copy });
    if (serverError) throw serverError;
    const thread = session.latestThread();
    // Codex's own parting line names a socket that is now gone.
    if (!plan.batch && thread?.hasHistory)
      console.log(`To continue with envhop, run: ${resumeCommand(launchOptions, thread.id)}`);
    return ending;
  } finally {
    await server.stop();
    await session.close();
    endpoint.close();
  }
}

function resumeCommand({ allow, unconfined, runtime }: LaunchOptions, threadId: string): string {
  const flags = [...allow.flatMap((one) => ['--allow', one]), ...unconfined.flatMap((one) => ['--unconfined', one])];
  return quote('envhop', 'codex', ...flags, ...(runtime ? ['--runtime', runtime] : []), 'resume', threadId);
}

/** Such as `login` or `review`: there is no thread to move. */
function runPlain(argv: readonly string[], args: CodexArguments): Promise<Ending> {
  const [binary] = findCodexes();
  if (!binary) throw new EnvhopError(`Codex is not installed. Run \`${INSTALL_CODEX}\`.`);
  const own = args.flags.find((flag) => OWN_FLAGS.includes(flag.name));
  if (own)
    throw new EnvhopError(`${own.name} is for a conversation, and this command of Codex's runs locally without one.`);
  return runClient(binary.command, argv);
}

/** Codex would otherwise send its calls to envhop, token and all, through the user's HTTP proxy. */
function unproxiedLoopback(): NodeJS.ProcessEnv {
  if (!Object.keys(process.env).some((name) => /^(https?|all)_proxy$/i.test(name))) return {};
  const hosts = [process.env.NO_PROXY ?? process.env.no_proxy, '127.0.0.1'].filter(Boolean).join(',');
  return { NO_PROXY: hosts, no_proxy: hosts };
}
