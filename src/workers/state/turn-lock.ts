import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { lock } from 'proper-lockfile';
import { EnvhopError } from '../../base/error.ts';
import { newNonce } from '../../base/nonce.ts';
import { plainLine } from '../../base/text.ts';
import { readText } from '../../config/read-text.ts';
import { BusyError } from '../busy.ts';
import { GRACE_SECONDS, signal, startOf } from '../processes.ts';
import { utcNow } from './log.ts';

export interface Holder {
  readonly pid: number;
  readonly since: string;
  readonly isAlive: boolean;
}

const lineFor = (pid: number): string => `${pid} ${startOf(pid)}\n`;

/**
 * The protocol's lock: a folder whose file `pid` holds `PID TIME`. envhop adds `owner` and `agent`, each `PID START`,
 * so that a process which has only inherited the number is neither waited for nor signalled.
 */
export class TurnLock {
  constructor(
    private readonly folder: string,
    private readonly profile: string,
  ) {}

  holder(): Holder | undefined {
    if (!existsSync(this.folder)) return undefined;
    const [pid, since] = this.#read('pid');
    const isAlive = existsSync(join(this.folder, 'owner')) ? this.#living('owner') : startOf(pid);
    // A turn that has just ended was not killed.
    if (isAlive === undefined && (!existsSync(this.folder) || !Object.is(this.#read('pid')[0], pid)))
      return this.holder();
    return { pid, since: plainLine(since, 40), isAlive: isAlive !== undefined };
  }

  /** Returns the dead holder that it took over from, if there was one. */
  async acquire(): Promise<Holder | undefined> {
    // Without this, two that find the same dead holder would both take over.
    const release = await lock(this.folder, {
      realpath: false,
      retries: { retries: 300, minTimeout: 20, maxTimeout: 100 },
    });
    try {
      const earlier = this.holder();
      if (earlier?.isAlive) throw this.#busy(earlier);
      await this.#end('agent', -1, GRACE_SECONDS);
      this.release();
      // It appears and goes whole, so that no reader takes half of it for a dead holder's.
      const draft = `${this.folder}.new`;
      mkdirSync(draft, { recursive: true });
      writeFileSync(join(draft, 'owner'), lineFor(process.pid));
      writeFileSync(join(draft, 'pid'), `${process.pid} ${utcNow()}\n`);
      renameSync(draft, this.folder);
      return earlier;
    } finally {
      await release();
    }
  }

  noteAgent(pid: number): void {
    writeFileSync(join(this.folder, 'agent'), lineFor(pid));
  }

  release(): void {
    const old = `${this.folder}.${newNonce()}`;
    if (existsSync(this.folder)) renameSync(this.folder, old);
    rmSync(old, { recursive: true, force: true });
  }

  /** Ends the process that holds the lock, and waits for it. */
  async stopHolder({ pid }: Holder): Promise<void> {
    if (!this.#living('owner')) {
      throw new EnvhopError(
        'refused',
        `envhop did not start the turn of ${this.profile}. End process ${pid} yourself.`,
      );
    }
    // It has its agent to end first, and perhaps commits to deliver.
    await this.#end('owner', 1, 6 * GRACE_SECONDS);
  }

  /** A `sign` of -1 reaches the process's whole group. */
  async #end(who: 'owner' | 'agent', sign: 1 | -1, graceSeconds: number): Promise<void> {
    const pid = this.#living(who);
    if (!pid) return;
    const start = startOf(pid);
    for (const name of ['SIGTERM', 'SIGKILL'] as const) {
      if (startOf(pid) === start) signal(sign * pid, name);
      for (let tenths = 0; tenths < graceSeconds * 10 && startOf(pid) === start; tenths++) await sleep(100);
    }
  }

  #living(who: 'owner' | 'agent'): number | undefined {
    const [pid, start] = this.#read(who);
    return startOf(pid) === start ? pid : undefined;
  }

  #read(name: string): [pid: number, rest: string] {
    const [, pid, rest = ''] = /^(\d+) *(.*)/.exec(readText(join(this.folder, name)) ?? '') ?? [];
    return [Number(pid), rest];
  }

  #busy({ pid, since }: Holder): BusyError {
    const advice = `\`envhop worker wait ${this.profile}\` waits for it, and \`stop\` ends it.`;
    return new BusyError(`${this.profile} is in a turn since ${since} (pid ${pid}). ${advice}`);
  }
}
