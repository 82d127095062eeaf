/** A failure whose message is written for the person or the model: it says what happened and what to do next. */
export class EnvhopError extends Error {
  override readonly name: string = 'EnvhopError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof Error && 'code' in error && error.code === code;
}
