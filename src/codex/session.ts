import type { Settings } from '../config/settings.ts';
import { Links } from '../link/links.ts';
import { envTools } from '../mcp/env-tools.ts';
import { Consent, type ConsentFlags } from '../policy/consent.ts';
import type { AppServer } from './app-server.ts';
import { Bridge } from './bridge/bridge.ts';
import { Confinement } from './bridge/confinement.ts';
import { createGate } from './bridge/gate.ts';
import { Remotes } from './bridge/remotes.ts';
import type { Endpoint } from './endpoint.ts';
import { Guard } from './hooks/guard.ts';
import { Marks } from './hooks/marks.ts';
import { hookTools } from './hooks/tools.ts';
import { UserHooks } from './hooks/user-hooks.ts';
import type { CodexArguments } from './launch/arguments.ts';
import type { Plan } from './launch/plan.ts';
import type { Preflight } from './launch/preflight.ts';
import { Dialogs } from './proxy/dialogs.ts';
import { createFilters } from './proxy/filters.ts';
import { FlagTranslation } from './proxy/flag-translation.ts';
import { Lifecycle } from './proxy/lifecycle.ts';
import { Progress } from './proxy/progress.ts';
import { ClientProxy } from './proxy/proxy.ts';
import { Packages } from './runtime/packages.ts';
import { Provisioner } from './runtime/provisioner.ts';
import { callerOf } from './threads/caller.ts';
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
  readonly grants: ConsentFlags;
  readonly server: AppServer;
  readonly endpoint: Endpoint;
}

/** Wires together everything that stands between one Codex client, its server and the targets. */
export async function startSession({ args, plan, checked, settings, grants, server, endpoint }: SessionInput) {
  const { version, binary, commandHooks } = checked;
  const links = new Links(settings);
  const packages = new Packages(version, binary.packageFolder);
  const remotes = new Remotes(server, endpoint, { links, version, provisioner: new Provisioner(links, packages) });

  const proxy = new ClientProxy(server);
  const dialogs = new Dialogs(proxy, !plan.batch);
  const progress = new Progress(proxy, plan.batch);
  const consent = new Consent(grants);

  const threads = new Threads(server, remotes);
  const selection = new Selection(server, remotes);
  const entry = new Entry(consent, dialogs, progress, links, remotes);
  const switcher = new Switcher(threads, entry, selection, links);
  const reports = new Reports(threads, remotes, links, consent, dialogs);
  const userHooks = new UserHooks(server, plan.cwd, commandHooks, (thread, message) => progress.warn(thread, message));
  const marks = new Marks();
  const confinement = new Confinement(consent, dialogs);
  const guard = new Guard(entry, marks, remotes, confinement);
  const parts = { server, plan, threads, selection, switcher, reports, progress, userHooks, marks, guard };

  const gate = createGate(threads, entry, confinement);
  endpoint.serve([...envTools((call) => callerOf(call, parts)), ...hookTools(parts)], (id, socket) => {
    const remote = remotes.find(id);
    if (remote) new Bridge(socket, remote, gate);
    else socket.terminate();
  });
  const lifecycle = new Lifecycle(parts);
  await proxy.listen(createFilters({ ...parts, lifecycle, flags: new FlagTranslation(plan, args) }));

  return {
    socket: proxy.socket,
    latestThread: () => lifecycle.latest,
    async close(): Promise<void> {
      proxy.close();
      await Promise.all([remotes.close(), packages.close()]);
      await links.close();
    },
  };
}
