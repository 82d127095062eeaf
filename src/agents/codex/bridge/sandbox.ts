import * as z from 'zod';

const managedSchema = z.object({
  permissions: z.object({
    file_system: z.object({ entries: z.array(z.object({ access: z.string() })).optional() }),
  }),
});

const unmanagedSchema = z.object({ permissions: z.object({ type: z.enum(['disabled', 'external']) }) });

export interface Sandbox {
  readonly readOnly: boolean;
  /** Some paths may not even be read. */
  readonly hidesFiles: boolean;
}

/** Reads the policy in a request. One in a form that is not known counts as the strictest. */
export function readSandbox(policy: unknown): Sandbox | undefined {
  if (policy === null || policy === undefined || unmanagedSchema.safeParse(policy).success) return undefined;
  const { data } = managedSchema.safeParse(policy);
  if (!data) return { readOnly: true, hidesFiles: true };
  const access = data.permissions.file_system.entries?.map((entry) => entry.access) ?? ['write'];
  return {
    readOnly: !access.includes('write'),
    hidesFiles: access.some((kind) => kind !== 'read' && kind !== 'write'),
  };
}
