import { dropError } from '../../base/trace.ts';
import type { Settings } from '../../config/settings.ts';
import { isLocal } from '../../hops/target.ts';
import { Machines } from '../../machine/machines.ts';
import { copyTool } from '../../mcp/copy-tool.ts';
import { envTools } from '../../mcp/env-tools.ts';
import { execTool } from '../../mcp/exec-tool.ts';
import { jobsTool } from '../../mcp/jobs-tool.ts';
import { inSeveralTargets } from '../../mcp/several-targets.ts';
import type { LaunchOptions } from '../../threads/launch-options.ts';
import { consentWithLeases } from '../../threads/leases/consent.ts';
import { ThreadService } from '../../threads/service.ts';
import { askOnTerminal, onStderr } from '../../threads/terminal.ts';
import type { AppServer } from './app-server.ts';
import { Approvals } from './approvals/approvals.ts';
import { Confinement } from './approvals/confinement.ts';
import { permitCopy } from './approvals/copies.ts';
import { Bridge } from './bridge/bridge.ts';
import { createGate } from './bridge/gate.ts';
import { Remotes } from './bridge/remotes.ts';
import { Permits } from './commands/permits.ts';
import type { Endpoint } from './endpoint.ts';
import { Guard, requireGuardedStep } from './hooks/guard.ts';
import { Marks } from './hooks/marks.ts';
import { hookTools } from './hooks/tools.ts';
import { UserHooks } from './hooks/user-hooks.ts';
import { vetTool } from './hooks/vet.ts';
import { Labels } from './labels/labels.ts';
import { StatusLine } from './labels/status-line.ts';
import { JSON_LINES, PLAIN, TUI } from './labels/styles.ts';
import { type CodexArguments, hasFlag } from './launch/arguments.ts';
import { nativeProgram } from './launch/binary.ts';
import { LastLines } from './launch/last-lines.ts';
import type { Plan } from './launch/plan.ts';
import type { Preflight } from './launch/preflight.ts';
import { APP_SERVER } from './methods.ts';
import { Dialogs } from './proxy/dialogs.ts';
import { createFilters } from './proxy/filters.ts';
import { FlagTranslation } from './proxy/flag-translation.ts';
import { Lifecycle } from './proxy/lifecycle.ts';
import { Progress } from './proxy/progress.ts';
import { ClientProxy } from './proxy/proxy.ts';
import { runtimeChooser } from './runtime/choice.ts';
import { Packages } from './runtime/packages.ts';
import { Provisioner } from './runtime/provisioner.ts';
import { Starter } from './runtime/starter.ts';
import { Screen } from './screen/screen.ts';
import { CodexAgent, tellOfMoves } from './threads/agent.ts';
import { Conditions } from './threads/conditions.ts';
import { withProjectRules } from './threads/project-rules.ts';
import { Selection } from './threads/selection.ts';
import { CodexThreads } from './threads/threads.ts';

export interface SessionInput {
  readonly args: CodexArguments;
  readonly plan: Plan;
  readonly checked: Preflight;
  readonly settings: Settings;
  readonly launchOptions: LaunchOptions;
  readonly server: AppServer;
  readonly endpoint: Endpoint;
}

const SANDBOX_MODES: Record<string, string> = { 'read-only': 'readOnly', 'danger-full-access': 'dangerFullAccess' };

/** Wires together everything that stands between one Codex client, its server and the targets. */
export async function startSession({ args, plan, checked, settings, launchOptions, server, endpoint }: SessionInput) {
  const { version, binary, commandHooks } = checked;
  const { start } = launchOptions;
  const machines = new Machines({ ...settings, hasLocalSandbox: true });
  const packages = new Packages(version, binary.packageFolder, binary.command);
  const starter = new Starter(
    runtimeChooser(launchOptions.runtime, settings),
    new Provisioner(machines, packages),
    version,
  );
  const remotes = new Remotes(server, endpoint, { machines, starter });

  const lastLines = new LastLines();
  const proxy = new ClientProxy(server, lastLines);
  const dialogs = new Dialogs(proxy, !plan.batch);
  const progress = new Progress(proxy, plan.batch);
  const consent = consentWithLeases(launchOptions);

  const threads = new CodexThreads(server, remotes, start);
  const selection = new Selection(server, remotes);
  const conditions = new Conditions(remotes, consent);
  const userHooks = new UserHooks(server, plan.cwd, commandHooks, (thread, message) => progress.warn(thread, message));
  const confinement = new Confinement(consent, dialogs, progress);
  const approvals = new Approvals(remotes, progress);
  const codex = nativeProgram(binary);
  const permits = new Permits({ server, proxy, dialogs, approvals, confinement, remotes, userHooks, plan, codex });
  const agent = new CodexAgent({
    server,
    machines,
    remotes,
    consent,
    dialogs,
    progress,
    selection,
    conditions,
    userHooks,
    permits,
  });
  const service = new ThreadService({ agent, threads, consent, machines, start });
  const { entry, switcher, workspaces, environments, jobs, newPorts } = service;
  threads.events.listen({ ...tellOfMoves, closing: () => Promise.all([remotes.close(), packages.close()]) });

  const marks = new Marks();
  const guard = new Guard(entry, marks, remotes, confinement);
  const parts = { server, plan, threads, selection, entry, switcher, workspaces, progress, userHooks, marks, guard };

  const gate = createGate({ threads, entry, confinement, consent, environments });
  const switching = envTools(service, {
    identify: threads.identify,
    beforeSwitch: requireGuardedStep,
    isPatient: true,
    isLocalFree: true,
  });
  const toolParts = { access: entry, switcher, workspaces, newPorts, identify: threads.identify };
  const copy = copyTool(toolParts, (thread, copyPlan) => permitCopy(thread, copyPlan, consent, dialogs));
  const jobParts = { ...toolParts, agent, environments, jobs, isLocalFree: true, hasSandbox: true, isPatient: true };
  await endpoint.serve(
    [
      ...switching.map((tool) => withProjectRules(tool, server, threads)),
      ...[execTool(jobParts), jobsTool(jobParts)].map((tool) => inSeveralTargets(tool, jobParts)),
      copy,
      ...hookTools({ ...parts, newPorts, jobs }),
      ...(launchOptions.vet ? [vetTool(launchOptions.vet, machines)] : []),
    ],
    (id, socket) => {
      const remote = remotes.find(id);
      if (remote) new Bridge(socket, remote, gate);
      else socket.terminate();
    },
  );
  const lifecycle = new Lifecycle({ ...parts, start });
  const labels = new Labels(threads, !plan.batch ? TUI : hasFlag(args, '--json') ? JSON_LINES : PLAIN);
  const statusLine = plan.batch ? undefined : new StatusLine(proxy, threads, conditions);
  const screen = plan.batch ? undefined : new Screen({ server, proxy, machines, service, lifecycle, progress });
  const flags = new FlagTranslation(plan, args);
  await proxy.listen(createFilters({ ...parts, lifecycle, flags, labels, statusLine, screen, approvals }));
  await service.serveControl('codex', () => lifecycle.live());
  service.leases.endWithConversations();

  return {
    socket: proxy.socket,
    /** Reaches the starting target while the terminal is still free for progress, or for the reason why it cannot. */
    async connectAhead(): Promise<void> {
      const { target } = threads.start;
      if (isLocal(target)) return;
      await service.openStart({
        folder: plan.cwd,
        ask: plan.batch ? undefined : askOnTerminal(),
        display: onStderr(target),
      });
      // A guess, since there is no thread yet. Its first call puts a wrong one right.
      const mode = SANDBOX_MODES[plan.sandboxMode ?? checked.sandboxMode ?? ''] ?? 'workspaceWrite';
      await agent.startRuntime(target, { sandbox: agent.needsSandbox(mode, target) }, onStderr(target));
    },
    latestThread: () => lifecycle.latest,
    /** Takes the TUI's advice on how to reconnect off the terminal. Returns whether it could. */
    eraseLastLines(): boolean {
      const { isTTY, columns } = process.stdout;
      const closed = [...lastLines.closed].flatMap((id) => threads.find(id) ?? []);
      const replacement = isTTY && columns > 0 && lastLines.replacement(proxy.socket, closed, columns);
      if (replacement) process.stdout.write(replacement);
      return Boolean(replacement);
    },
    async askAboutJobs(): Promise<void> {
      // The model must not work on, unseen, while the question is open.
      const working = threads.all().flatMap(({ id, turn }) => (turn ? { threadId: id, turnId: turn.id } : []));
      for (const turn of working) server.rpc.request(APP_SERVER.turnInterrupt, turn).catch(dropError('ending a turn'));
      await service.askAboutJobs();
    },
    async close(): Promise<void> {
      proxy.close();
      await service.close();
    },
  };
}
