// What Codex may ask of a target. Anything else is refused, since envhop cannot tell what it would do there.
import { EXEC_SERVER } from '../methods.ts';
import type { Json } from '../protocol.ts';

export type Effect = 'read' | 'write' | 'start' | 'input' | 'stop';

export const EFFECTS: ReadonlyMap<string, Effect> = new Map([
  [EXEC_SERVER.capabilityRootsDiscover, 'read'],
  [EXEC_SERVER.environmentStatus, 'read'],
  [EXEC_SERVER.fsCanonicalize, 'read'],
  [EXEC_SERVER.fsGetMetadata, 'read'],
  [EXEC_SERVER.fsGetMetadataBatch, 'read'],
  [EXEC_SERVER.fsReadDirectory, 'read'],
  [EXEC_SERVER.fsReadFile, 'read'],
  [EXEC_SERVER.fsWalk, 'read'],
  [EXEC_SERVER.processRead, 'read'],
  [EXEC_SERVER.fsCreateDirectory, 'write'],
  [EXEC_SERVER.fsRemove, 'write'],
  [EXEC_SERVER.fsWriteFile, 'write'],
  [EXEC_SERVER.processStart, 'start'],
  [EXEC_SERVER.processWrite, 'input'],
  [EXEC_SERVER.processSignal, 'stop'],
  [EXEC_SERVER.processTerminate, 'stop'],
]);

/**
 * The runtime's capabilities that Codex is told of: those that need no method but the ones above. Among those left
 * out, reading the target's Codex config would stall each first step and let the target configure this machine, and a
 * watch would end unnoticed with the link.
 */
export const SHOWN_CAPABILITIES: readonly string[] = [
  'capabilityDiscoverySandbox',
  'credentialMasking',
  'credentialMaskingCustomProviders',
  'fsMetadataBatch',
  'linuxApprovedRootWritePreservesRestrictions',
  'linuxRootWritePreservesDevices',
  'networkProxyLaunch',
  'networkProxyReviewDomains',
  'networkProxyTransparentTcp',
  'shellSnapshotV2',
];

export const shownCapabilities = (capabilities: Json = {}): Json =>
  Object.fromEntries(Object.entries(capabilities).filter(([name]) => SHOWN_CAPABILITIES.includes(name)));
