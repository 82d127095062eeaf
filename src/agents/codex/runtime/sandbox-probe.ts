import * as z from 'zod';
import { messageOf } from '../../../base/error.ts';
import { plainLine } from '../../../base/text.ts';
import { LinkLostError } from '../../../machine/machine.ts';
import { EXEC_SERVER } from '../methods.ts';
import type { Runtime } from './runtime.ts';

export const READ_ONLY = {
  permissions: {
    type: 'managed',
    network: 'restricted',
    file_system: {
      type: 'restricted',
      entries: [{ path: { type: 'special', value: { kind: 'root' } }, access: 'read' }],
    },
  },
  cwd: 'file:///',
  workspaceRoots: [],
  windowsSandboxLevel: 'disabled',
  useLegacyLandlock: false,
};

const readSchema = z.object({
  chunks: z.array(z.object({ chunk: z.string() })),
  nextSeq: z.number(),
  exitCode: z.number().nullish(),
  closed: z.boolean(),
});

const MAX_READS = 20;

/** Runs an empty command in Codex's sandbox. Returns why the sandbox cannot start, if it cannot. */
export async function probeSandbox(runtime: Runtime): Promise<string | undefined> {
  const processId = 'envhop-sandbox-probe';
  const argv = [runtime.info.shell.path, '-c', ':'];
  const start = { processId, argv, cwd: 'file:///', tty: false, env: {}, sandbox: READ_ONLY };
  try {
    await runtime.request(EXEC_SERVER.processStart, { ...start, envPolicy: INHERIT });
    let output = '';
    let afterSeq = 0;
    for (let reads = 0; reads < MAX_READS; reads++) {
      const read = readSchema.parse(
        await runtime.request(EXEC_SERVER.processRead, { processId, afterSeq, waitMs: 1000 }),
      );
      output += read.chunks.map(({ chunk }) => Buffer.from(chunk, 'base64').toString()).join('');
      afterSeq = read.nextSeq - 1;
      if (read.closed) return read.exitCode === 0 ? undefined : firstSentence(output) || `exit ${read.exitCode}`;
    }
    return 'it did not start in time';
  } catch (error) {
    if (error instanceof LinkLostError) throw error;
    return firstSentence(messageOf(error));
  }
}

const INHERIT = { inherit: 'all', ignoreDefaultExcludes: true, exclude: [], set: {}, includeOnly: [] };

export const firstSentence = (text: string): string => plainLine(text.trim().split(/[.,] |\n/)[0] ?? '', 100);
