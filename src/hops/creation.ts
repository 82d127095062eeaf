// How a kind of hop makes what it enters: a container, a pod or an allocation. `machine/creation.ts` drives it.
import { EnvhopError, type ErrorCode } from '../base/error.ts';
import type { Spec } from '../config/templates.ts';

export type { Spec };

export interface Creator {
  /** The kind of hop that enters what it makes. */
  readonly kind: string;
  /** What it makes, such as `container`. */
  readonly noun: string;
  /** The user's own program that does it. */
  readonly client: string;
  /** It starts from an image, and sees none of the host's files unless they are mounted. */
  readonly isContainer: boolean;
  /** It has the host's own files, as a node has a cluster's home folder. So a copy that was made in it outlives it. */
  readonly sharesFiles?: boolean;
  /** It is tried, in the order of `HOP_KINDS`, when an image is given and no engine. */
  readonly isDefault?: boolean;
  /** It refuses a second one of the same name, so `create` is safe to repeat. */
  readonly hasUniqueNames: boolean;
  /** What a request may set. Anything else is refused before `create`. */
  readonly takes: readonly (keyof Spec)[];
  /** Says what else is wrong with a request, before anything connects, such as "k8s takes a count of GPUs". */
  refuse?(spec: Spec): string | undefined;
  /** Asks for one, and returns as soon as the engine has it. While that is `pending`, `find` is called again and again. */
  create(near: Near, request: CreateRequest): Promise<Created>;
  /** Throws if it cannot tell, and so also for a pending one that can never start. */
  find(near: Near, wanted: Wanted): Promise<Created | undefined>;
  /** Succeeds if it is gone already. Where the engine gives an id out twice, it checks the label first. */
  remove(near: Near, wanted: Identified): Promise<void>;
  /** Present if its files stay when it stops. */
  readonly disk?: {
    /** They are in the host's home folder, so it can start again on any host that has that folder. */
    readonly isInHome?: boolean;
    start(near: Near, wanted: Identified): Promise<void>;
    stop(near: Near, wanted: Identified): Promise<void>;
  };
}

/** The target in which it is created. */
export interface Near {
  /** Runs a program there, with the client on PATH. Rejects if the link breaks, or the client is not installed. */
  run(argv: readonly string[], options?: CallOptions): Promise<Answer>;
  /** Says what is being waited for, as a short sentence that replaces the last one. */
  progress(text: string): void;
}

export interface WaitOptions {
  /** Whatever was created by then is removed. */
  readonly signal?: AbortSignal | undefined;
  /** Gets what is being waited for, whenever that changes. */
  readonly onProgress?: ((text: string) => void) | undefined;
}

/** The exit codes of a lease's first process. An engine's own deadline counts as `ttl` too. */
export const STOPPED_BY = { ttl: 91, idle: 92, image: 93 } as const;

export interface CallOptions {
  readonly input?: string;
  /** Ctrl-C ends it at once. Only for a call that leaves nothing to remove, as pulling an image. */
  readonly interruptible?: boolean;
  /** The program outlives the call and the link. The call returns when it prints a line `ready`, with its stderr in `stdout`. */
  readonly lasting?: boolean;
  /** Gets each line of stdout and stderr as it comes. */
  onLine?(line: string): void;
}

export interface Answer {
  readonly status: number;
  readonly stdout: string;
  /** Its last few kilobytes. */
  readonly stderr: string;
}

export interface Limits {
  readonly ttlSeconds: number;
  readonly idleSeconds: number;
}

export interface Wanted {
  /** Such as `envhop-3fa1c0`. */
  readonly name: string;
  /** Random hex digits that mark it as envhop's: the value of the label `LABEL`, or whatever the engine has instead. */
  readonly label: string;
  readonly spec: Spec;
  /** These two are absent until the engine has answered. */
  readonly id?: string | undefined;
  readonly scope?: string | undefined;
}

export type Identified = Wanted & { readonly id: string };

export interface CreateRequest extends Wanted {
  /** The argv of its first process. It ends when that does. */
  readonly command: readonly string[];
  /** A sandbox has none. */
  readonly limits?: Limits;
}

export interface Created {
  /** What follows `kind:` in the hop that enters it. */
  readonly hopName: string;
  /** The engine's own id. */
  readonly id: string;
  /** What finds it again when the user's settings have changed, such as a context and a namespace. */
  readonly scope?: string | undefined;
  readonly state: 'pending' | 'running' | 'stopped';
  /** In the engine's words: what it waits for and until when, or why it has stopped. */
  readonly detail?: string | undefined;
  /** Of `command`, once it has stopped. */
  readonly exitCode?: number | undefined;
}

export const LABEL = 'envhop.id';

export const withArticle = (noun: string): string => `${/^[aeiou]/.test(noun) ? 'an' : 'a'} ${noun}`;

/**
 * What an engine said no to. The caller adds what was tried, and where.
 * With `conflict` the name is taken. With `missing-program` or `unreachable` the engine cannot be used at all.
 */
export class EngineError extends EnvhopError {
  override readonly name = 'EngineError';

  constructor(code: ErrorCode, { cause, advice }: { cause: string; advice: string }) {
    super(code, `${cause}. ${advice}`.trim());
  }
}
