/** What one line of an unattended agent's output says, whichever agent it is. */
export interface AgentEvent {
  readonly kind:
    | 'session' // The text is its id.
    | 'answer' // Said to whoever sent the message.
    | 'activity' // A call, or a warning.
    | 'output' // What a call that failed has printed.
    | 'progress' // Shows only that the model has answered.
    | 'retry' // The model could not be reached, and the agent goes on trying.
    | 'failure';
  readonly text: string;
}

/** An agent's JSON lines may be mixed with a wrapper's plain ones, which count as answers. */
export function readEventLine(line: string, read: (json: unknown) => AgentEvent[]): AgentEvent[] {
  let json: unknown;
  try {
    json = line.startsWith('{') ? JSON.parse(line) : undefined;
  } catch {
    // Text that only looks like JSON.
  }
  return json === undefined ? [{ kind: 'answer', text: line }] : read(json);
}
