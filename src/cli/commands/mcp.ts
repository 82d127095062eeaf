import { exitCodeFor } from '../../base/exit-code.ts';
import { readSettings } from '../../config/settings.ts';
import { bringingAtStart } from '../../mcp/bring-at-start.ts';
import { identifyByMeta } from '../../mcp/identify.ts';
import { forPlainClient } from '../../mcp/plain-client.ts';
import { serveStreams } from '../../mcp/server.ts';
import { ToolService } from '../../mcp/service.ts';
import { creationDeclinedByClient, declinedByClient } from '../../policy/refusals.ts';
import { projectToBring } from '../../threads/bring/arrival.ts';
import { type Command, repeatable } from '../command.ts';
import { warn } from '../print.ts';
import { refuseUnquotedTarget } from '../redirect.ts';
import { handlingSignals } from '../signals.ts';
import { declareTargetFlags, readLaunchOptions } from '../target-flags.ts';

export function declare(command: Command): void {
  command
    .description(
      "Serves envhop's tools on stdin and stdout, for an MCP client to start. Nothing is installed in a target.",
    )
    .option(
      '--allow <pattern>',
      'Let agents use the matching targets in this run; repeatable. This machine is "local"',
      repeatable,
    );
  declareTargetFlags(command)
    .examples(
      'envhop mcp',
      "envhop mcp --allow 'ssh:gpu*' --allow 'ssh:gpu*>docker:*'",
      'envhop mcp --target ssh:box+docker:app --target-cwd /srv/app',
      'envhop mcp --target ssh:box --bring',
    )
    .runs(() => serve(command));
}

async function serve(command: Command): Promise<number> {
  refuseUnquotedTarget();
  const launchOptions = await readLaunchOptions((flag) => command.valuesOf(flag), command.opts().bring);
  if (launchOptions.start?.bring) projectToBring(process.cwd(), launchOptions.start.target);
  const service = new ToolService(readSettings(), launchOptions, {
    declinedEntry: declinedByClient,
    declinedCreation: creationDeclinedByClient,
  });
  await service.serveControl('mcp');
  if (process.stdin.isTTY) warn('This waits for an MCP client on stdin. See `envhop mcp --help`.');

  let stop: (code: number) => void;
  const stopped = new Promise<number>((resolve) => {
    stop = resolve;
  });
  const identify = bringingAtStart(service, launchOptions.start, identifyByMeta(service.threads));
  const tools = service.tools(identify);
  const toolsFor = (client: string | undefined) => {
    service.clientName = client;
    return forPlainClient(tools, client, identify);
  };
  const served = serveStreams(toolsFor, process.stdin, process.stdout);
  // A client closes stdin, and soon sends SIGTERM too. Neither may cut the ending of the commands short.
  return handlingSignals(
    (signal) => stop(exitCodeFor(signal)),
    () => Promise.race([served.then(() => 0), stopped]).finally(() => service.close()),
  );
}
