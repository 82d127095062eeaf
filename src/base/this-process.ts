import { rmSync } from 'node:fs';

export interface ThisProcess {
  /** It is envhop's own program. Under the library it is someone else's, which gets no listener and is free to exit. */
  readonly isOwn: boolean;
  removeAtExit(path: string): void;
  /** For a problem that belongs to no call. */
  warn(message: string): void;
}

/** What envhop may do to the process that it runs in. The library replaces each part. */
export const thisProcess: ThisProcess = {
  isOwn: true,
  removeAtExit: (path) => void process.once('exit', () => rmSync(path, { recursive: true, force: true })),
  warn: (message) => console.error(`envhop: ${message}`),
};
