/** A `.sh` file of envhop's, as importing it gives it: with what it sources inlined, and without its comments. */
export interface Script {
  /** Its path below `src/`, for the trace. */
  readonly name: string;
  readonly text: string;
}

/** A script with its arguments, which it finds as `$1`, `$2` and so on. */
export interface ScriptCall {
  readonly script: Script;
  readonly args?: readonly string[];
}

/** The argv that runs a script where only an argv can go, such as behind a hop or as a job. */
export const scriptArgv = ({ text }: Script, ...args: readonly string[]): string[] => ['sh', '-c', text, 'sh', ...args];
