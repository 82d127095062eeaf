// Which clients take part, and how the faults are shared among them.
import { runCalls } from './calls.js';
import { CLAUDE, CLI, CODEX_OWN, CODEX_SHELL, MCP, OPENCODE } from './clients.js';
import { AGENT_SHELL, REVERSE, runForwards } from './forwards.js';
import { runLeases } from './leases.js';
import { runSyncs } from './workspace.js';

/** The shares add up to 2,000. A client whose faults take more CPU time has fewer, to keep that many under 20 minutes. */
export const PARTS = {
  Calls: {
    flag: 'calls',
    run: runCalls,
    shares: { [MCP]: 730, [CODEX_SHELL]: 110, [CODEX_OWN]: 110, [CLAUDE]: 100, [OPENCODE]: 50 },
  },
  Syncs: {
    flag: 'workspace',
    run: runSyncs,
    shares: { [CLI]: 70, [MCP]: 120, [CODEX_SHELL]: 40, [CLAUDE]: 25, [OPENCODE]: 15 },
  },
  Forwards: {
    flag: 'forwards',
    run: runForwards,
    shares: { [CLI]: 130, [REVERSE]: 80, [AGENT_SHELL]: 20, [MCP]: 300, [CODEX_SHELL]: 60 },
  },
  Leases: { flag: 'leases', run: runLeases, shares: { [CLI]: 40 } },
};

/** A larger share is split, since each step of a conversation takes longer as it grows. */
const MAX_PER_LANE = 100;

/** Each client gets at least one fault in each of its parts, if `count` is enough for that. */
export function planLanes({ parts, clientFilter, count, seed }) {
  const chosen = parts
    .flatMap((part) => Object.entries(PARTS[part].shares).map(([client, share]) => ({ part, client, share })))
    .filter(({ client }) => client.toLowerCase().includes(clientFilter.toLowerCase()));
  const least = count >= chosen.length ? 1 : 0;
  const counts = divide(
    count - least * chosen.length,
    chosen.map(({ share }) => share),
  );
  return chosen
    .flatMap(({ part, client, share }, index) => {
      const total = least + counts[index];
      return divide(total, Array(Math.ceil(total / MAX_PER_LANE)).fill(1)).map((count) => ({
        part,
        client,
        share,
        count,
      }));
    })
    .map((lane, index) => ({ ...lane, seed: seed * 1000 + index * 2 }));
}

function divide(count, shares) {
  const sum = (some) => some.reduce((a, b) => a + b, 0);
  const upTo = (index) => Math.round((count * sum(shares.slice(0, index))) / sum(shares));
  return shares.map((_, index) => upTo(index + 1) - upTo(index));
}
