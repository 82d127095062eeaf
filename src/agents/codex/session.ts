import type { Settings } from '../../config/settings.ts';
import { isLocal, type Target } from '../../hops/target.ts';
import { Machines } from '../../machine/machines.ts';
import { envTools } from '../../mcp/env-tools.ts';
import { Consent } from '../../policy/consent.ts';
import { denied } from '../../policy/refusals.ts';
import { serveControl } from '../../threads/control.ts';
import type { LaunchOptions } from '../../threads/launch-options.ts';
import type { AppServer } from './app-server.ts';
import { Approvals } from './approvals/approvals.ts';
import { Confinement } from './approvals/confinement.ts';
import { Bridge } from './bridge/bridge.ts';
import { createGate } from './bridge/gate.ts';
import { Remotes } from './bridge/remotes.ts';
import type { Endpoint } from './endpoint.ts';
import { Guard } from './hooks/guard.ts';
import { Marks } from './hooks/marks.ts';
import { hookTools } from './hooks/tools.ts';
import { UserHooks } from './hooks/user-hooks.ts';
import { vetTool } from './hooks/vet.ts';
import { Labels } from './labels/labels.ts';
import { StatusLine } from './labels/status-line.ts';
import { JSON_LINES, PLAIN, TUI } from './labels/styles.ts';
import { type CodexArguments, hasFlag } from './launch/arguments.ts';
import type { Plan } from './launch/plan.ts';
import type { Preflight } from './launch/preflight.ts';
import { Dialogs } from './proxy/dialogs.ts';
import { createFilters } from './proxy/filters.ts';
import { FlagTranslation } from './proxy/flag-translation.ts';
import { Lifecycle } from './proxy/lifecycle.ts';
import { onStderr, Progress } from './proxy/progress.ts';
import { ClientProxy } from './proxy/proxy.ts';
import { runtimeChooser } from './runtime/choice.ts';
import { Packages } from './runtime/packages.ts';
import { Provisioner } from './runtime/provisioner.ts';
import { Starter } from './runtime/starter.ts';
import { callerOf } from './threads/caller.ts';
import { Conditions } from './threads/conditions.ts';
import { Entry } from './threads/entry.ts';
import { Reports } from './threads/reports.ts';
import { Selection } from './threads/selection.ts';
import { Switcher } from './threads/switcher.ts';
import { Threads } from './threads/threads.ts';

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
  const machines = new Machines(settings);
  const packages = new Packages(version, binary.packageFolder);
  const starter = new Starter(
    runtimeChooser(launchOptions.runtime, settings),
    new Provisioner(machines, packages),
    version,
  );
  const remotes = new Remotes(server, endpoint, { machines, starter });

  const proxy = new ClientProxy(server);
  const dialogs = new Dialogs(proxy, !plan.batch);
  const progress = new Progress(proxy, plan.batch);
  const consent = new Consent(launchOptions);

  const threads = new Threads(server, remotes);
  const selection = new Selection(server, remotes);
  const entry = new Entry(consent, dialogs, progress, machines, remotes);
  const switcher = new Switcher(threads, entry, selection, machines);
  const conditions = new Conditions(remotes, consent);
  const reports = new Reports(threads, remotes, machines, consent, dialogs, conditions);
  const userHooks = new UserHooks(server, plan.cwd, commandHooks, (thread, message) => progress.warn(thread, message));
  const marks = new Marks();
  const confinement = new Confinement(consent, dialogs);
  const guard = new Guard(entry, marks, remotes, confinement);
  const parts = { server, plan, threads, selection, switcher, reports, progress, userHooks, marks, guard };

  const variablesIn = ({ id }: Target) => (id === launchOptions.start?.target.id ? launchOptions.start.variables : {});
  const gate = createGate({ threads, entry, confinement, consent, variablesIn });
  const switching = envTools((call) => callerOf(call, parts), 'your shell, patch and image tools');
  endpoint.serve(
    [...switching, ...hookTools(parts), ...(launchOptions.vet ? [vetTool(launchOptions.vet, machines)] : [])],
    (id, socket) => {
      const remote = remotes.find(id);
      if (remote) new Bridge(socket, remote, gate);
      else socket.terminate();
    },
  );
  const lifecycle = new Lifecycle({ ...parts, start: launchOptions.start });
  const labels = new Labels(threads, !plan.batch ? TUI : hasFlag(args, '--json') ? JSON_LINES : PLAIN);
  const statusLine = plan.batch ? undefined : new StatusLine(proxy, threads, conditions);
  const flags = new FlagTranslation(plan, args);
  await proxy.listen(
    createFilters({ ...parts, lifecycle, flags, labels, statusLine, approvals: new Approvals(remotes) }),
  );
  await serveControl({
    client: 'codex',
    threads: () => lifecycle.live().map((thread) => conditions.of(thread)),
    mayUse: (target, pins) => consent.use(target, pins),
    async switchThread(id, target, cwd) {
      const thread = await threads.meet(id);
      await switcher.move(thread, { target, cwd, byPerson: true });
      userHooks.warnAbout(thread);
    },
  });

  return {
    socket: proxy.socket,
    /** Reaches the starting target while the terminal is still free for progress, or for the reason why it cannot. */
    async connectAhead(): Promise<void> {
      const { target, cwd = '.' } = launchOptions.start ?? {};
      if (!target || isLocal(target)) return;
      if (consent.entry(target) === 'denied') throw denied(target);
      const machine = machines.to(target);
      await machine.resolveFolder(cwd);
      // A guess, since there is no thread yet. Its first call puts a wrong one right.
      const mode = SANDBOX_MODES[plan.sandboxMode ?? checked.sandboxMode ?? ''] ?? 'workspaceWrite';
      await entry.connect(target, { sandbox: entry.needsSandbox(mode, target) }, onStderr(target));
    },
    latestThread: () => lifecycle.latest,
    async close(): Promise<void> {
      proxy.close();
      await Promise.all([remotes.close(), packages.close()]);
      await machines.close();
    },
  };
}
