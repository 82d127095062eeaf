import type { Target } from '../../hops/target.ts';
import type { Thread } from '../../threads/thread.ts';
import type { FileDiff } from '../../tools/preview.ts';
import type { Workplace } from '../../tools/tool.ts';

/** What an agent's screen shows of a call, besides its result. */
export interface View {
  /** Arguments to show in place of the model's. */
  readonly input?: Record<string, string>;
  readonly output?: string;
  readonly exit?: number;
}

/** The agent's side of one call. Each `permit` applies the agent's rules, may ask the person, and rejects to refuse. */
export interface Caller {
  readonly thread: Thread;
  show(view: View): Promise<void>;
  /** One of envhop's own tools, by its name. */
  permitTool(target: Target, name: string): Promise<void>;
  permitCommand(place: Workplace, line: string, cwd: string): Promise<void>;
  permitRead(place: Workplace, path: string): Promise<void>;
  permitSearch(place: Workplace, path: string, pattern: string): Promise<void>;
  /** `diffs` works out the changes, which reads the files. A copy has none. */
  permitChange(place: Workplace, paths: string[], diffs?: () => Promise<FileDiff[]>): Promise<void>;
}
