import { readSettings } from '../../config/settings.ts';
import { identifyByMeta } from '../../mcp/identify.ts';
import { serveStreams } from '../../mcp/server.ts';
import { ToolService } from '../../mcp/service.ts';
import { refuseUnquotedTarget } from '../redirect.ts';
import { codeFor, handlingSignals } from '../signals.ts';
import { readLaunchOptions, TARGET_FLAGS_HELP } from '../target-flags.ts';
import { parseFlags, UsageError } from '../usage.ts';

export const HELP = `Usage: envhop mcp [OPTIONS]

Serves envhop's tools on stdin and stdout, for an MCP client to start. Nothing is installed in a target.

  --allow PATTERN        Let agents use the matching targets in this run; repeatable. This machine is "local"
${TARGET_FLAGS_HELP}

  envhop mcp
  envhop mcp --allow 'ssh:gpu*' --allow 'ssh:gpu*>docker:*'
  envhop mcp --target ssh:box+docker:app --target-cwd /srv/app`;

const REPEATABLE = { type: 'string', multiple: true } as const;
const FLAGS = { allow: REPEATABLE, target: REPEATABLE, 'target-cwd': REPEATABLE, 'target-env': REPEATABLE };

export async function run(args: string[]): Promise<number> {
  refuseUnquotedTarget();
  const { values, positionals } = parseFlags('mcp', args, FLAGS);
  if (positionals.length > 0) throw new UsageError('`envhop mcp` takes only options. See `envhop mcp --help`.');
  const launchOptions = await readLaunchOptions(
    (flag) => Object.entries(values).find(([name]) => flag === `--${name}`)?.[1] ?? [],
  );
  const service = new ToolService(readSettings(), launchOptions);
  await service.serveControl('mcp');
  if (process.stdin.isTTY) console.error('envhop: This waits for an MCP client on stdin. See `envhop mcp --help`.');

  let stop: (code: number) => void;
  const stopped = new Promise<number>((resolve) => {
    stop = resolve;
  });
  const served = serveStreams(service.tools(identifyByMeta(service.threads)), process.stdin, process.stdout);
  // A client closes stdin, and soon sends SIGTERM too. Neither may cut the ending of the commands short.
  return handlingSignals(
    (signal) => stop(codeFor(signal)),
    () => Promise.race([served.then(() => 0), stopped]).finally(() => service.close()),
  );
}
