import * as z from 'zod';

export const forwardStatusSchema = z.object({
  target: z.string(),
  targetPort: z.int(),
  localPort: z.int(),
  /** It listens in the target, and leads to this machine. */
  reverse: z.boolean(),
  /** The conversation that it belongs to, unless it is from the command line. */
  thread: z.string().optional(),
  connections: z.int(),
  /** Why the last connection failed, if it did. */
  problem: z.string().optional(),
});

export type ForwardStatus = z.infer<typeof forwardStatusSchema>;

export const urlOf = (port: number): string => `http://localhost:${port}`;

export const describeForward = ({ target, targetPort, localPort, reverse }: ForwardStatus): string =>
  reverse
    ? `${urlOf(targetPort)} in ${target} leads to port ${localPort} on this machine`
    : `${urlOf(localPort)} leads to port ${targetPort} in ${target}`;
