import * as z from 'zod';
import { EnvhopError } from '../base/error.ts';
import { describeForward, urlOf } from '../forward/status.ts';
import { isLocal } from '../hops/target.ts';
import { record } from '../policy/audit.ts';
import type { Forwards } from '../threads/ports/forwards.ts';
import type { Thread } from '../threads/thread.ts';
import { inTarget, type Parts, type Visit } from './target-tool.ts';
import type { Tool } from './tool.ts';

export function forwardTool<T extends Thread>(parts: Parts<T>, forwards: Forwards<T>): Tool {
  async function open(port: number, { thread, target, enter }: Visit<T>): Promise<string> {
    await enter();
    const { status, isAnswered } = await forwards.open(thread, target, port);
    return `${describeForward(status)}.${isAnswered ? '' : ' Nothing listens there yet, and the forward stays open.'}`;
  }

  return inTarget(
    {
      name: 'env_forward',
      description: "Give the user a local URL for a port on the target's loopback.",
      input: z.object({ port: z.coerce.number().int().min(1).max(65_535), close: z.boolean().optional() }),
      // A forward logs its own start and end.
      logged: () => undefined,
      async run({ port, close }, visit) {
        const { thread, target } = visit;
        if (close) return forwards.close(thread, target, port).then(() => `The forward to port ${port} is closed.`);
        if (isLocal(target)) return `${urlOf(port)} is on the user's own machine, and needs no forward.`;
        return open(port, visit).catch((error: unknown) => {
          const event = { thread: thread.id, target: target.id, action: 'forward', detail: `port ${port}` } as const;
          if (error instanceof EnvhopError) record({ ...event, result: error.message });
          throw error;
        });
      },
    },
    parts,
  );
}
