// A launch asks a short-lived server what the real one's config must be, and starting a server is slow. So where the
// answer can be foreseen, the real server starts at once and is asked instead. It stays only if the answer agrees.

import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { isObject } from '../../../base/json.ts';
import { traceDropped } from '../../../base/trace.ts';
import type { AppServer } from '../app-server.ts';
import { SERVER_NAME } from '../hooks/definitions.ts';
import { PINNED_VERSION } from '../install/pinned.ts';
import { versionOf } from '../install/pinned-package.ts';
import { APP_SERVER } from '../methods.ts';
import type { Json } from '../protocol.ts';
import type { CodexBinary } from './binary.ts';
import { versionIn } from './capabilities.ts';
import { HOOKS_ON } from './injection.ts';
import { merge } from './overrides.ts';
import { withinProbeTime } from './probe.ts';

/** What the pinned `codex exec` says first. A server hears that only once, and names its client to the model by it. */
export const EXEC_INTRODUCTION = {
  clientInfo: { name: 'codex_exec', title: null, version: PINNED_VERSION },
  capabilities: { experimentalApi: true, requestAttestation: false, optOutNotificationMethods: null },
};

export class HeadStart {
  #started: { readonly server: AppServer; readonly binary: CodexBinary; readonly config: Json } | undefined;

  constructor(private readonly start: (binary: CodexBinary, config: Json) => AppServer) {}

  /**
   * Returns what `work` finds on a server with `config`, or nothing if a probe must be asked after all.
   * A probe also says better what is wrong, so no failure is thrown here.
   */
  async ask<Result>(
    binary: CodexBinary,
    config: Json,
    cwd: string,
    work: (server: AppServer, version: string) => Promise<Result>,
  ): Promise<Result | undefined> {
    await this.stop();
    if (!binary.packageFolder || versionOf(binary.packageFolder) !== PINNED_VERSION || turnsHooksOff(config))
      return undefined;
    const foreseen = merge(config, HOOKS_ON, { hooks: { state: foreseeTrust(config) } });
    const server = this.start(binary, foreseen);
    this.#started = { server, binary, config: foreseen };
    try {
      const [found, withLayers] = await withinProbeTime(server, async () => {
        const version = versionIn(await server.introduceClient(EXEC_INTRODUCTION));
        const layers = server.rpc.request(APP_SERVER.configRead, { cwd, includeLayers: true });
        return Promise.all([work(server, version), layers]);
      });
      // This server has hooks on, so it cannot show what runs for a user who has them off.
      if (isObject(withLayers) && Array.isArray(withLayers.layers) && !turnsHooksOff(withLayers.layers)) return found;
    } catch (error) {
      traceDropped('starting Codex ahead of its checks', error);
    }
    await this.stop();
    return undefined;
  }

  /** Returns a server with exactly this config: the one that is running, or else a new one. */
  async serverFor(binary: CodexBinary, config: Json): Promise<AppServer> {
    const started = this.#started;
    if (started?.binary === binary && isDeepStrictEqual(started.config, config)) return started.server;
    await this.stop();
    return this.start(binary, config);
  }

  async stop(): Promise<void> {
    await this.#started?.server.stop();
    this.#started = undefined;
  }
}

/** At any depth, since a profile may do it too. A false alarm only costs the head start. */
function turnsHooksOff(config: unknown): boolean {
  if (typeof config !== 'object' || config === null) return false;
  return Object.entries(config).some(([key, value]) => (/hooks$/.test(key) && value === false) || turnsHooksOff(value));
}

/** The `hooks.state` that trusts envhop's hooks, under the keys and hashes that the pinned Codex gives them. */
function foreseeTrust({ hooks }: Json): Json {
  const state: Json = {};
  for (const [title, groups] of Object.entries(isObject(hooks) ? hooks : {})) {
    const event = title.replace(/\B[A-Z]/g, '_$&').toLowerCase();
    for (const [index, group] of (Array.isArray(groups) ? groups : []).entries()) {
      if (group?.hooks?.[0]?.server !== SERVER_NAME) continue;
      const hash = createHash('sha256').update(JSON.stringify({ event_name: event, ...group }, withSortedKeys));
      const trust = { trusted_hash: `sha256:${hash.digest('hex')}`, enabled: true };
      state[`/<session-flags>/config.toml:${event}:${index}:0`] = trust;
    }
  }
  return state;
}

const withSortedKeys = (_: string, value: unknown): unknown =>
  isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
