import { isLocal } from '../../../hops/target.ts';
import { APP_SERVER, isOneOf, opensThread } from '../methods.ts';
import type { Json } from '../protocol.ts';
import type { Lifecycle } from '../proxy/lifecycle.ts';
import type { Progress } from '../proxy/progress.ts';
import type { CodexThread } from '../threads/thread.ts';
import { runGit } from './git.ts';
import { withTargetsSkills } from './skills.ts';
import { isEnvhopsToRun, TypedCommand, type TypedParts } from './typed-command.ts';

interface Parts extends TypedParts {
  readonly lifecycle: Lifecycle;
  readonly progress: Progress;
}

type Next = (params: Json) => Promise<unknown>;

const STAYS_HERE = '@file, /status, /pwd and the lists of /review still show this machine (local), not';

/** Makes what the person does in the TUI follow the thread: /diff, `!command` and the list of skills. */
export class Screen {
  readonly #typed = new Set<TypedCommand>();
  /** The place whose skills the TUI was last given. */
  #skillsOf = '';
  #hasSaidWhatStays = false;

  constructor(private readonly parts: Parts) {
    parts.service.threads.events.listen({
      switched: () => this.#follow(),
      closing: () => Promise.all([...this.#typed].map((command) => command.interrupt())),
    });
  }

  /** Answers a request of the TUI's. `next` passes it on to Codex. */
  async request(method: string, params: Json, next: Next): Promise<unknown> {
    const { lifecycle, service } = this.parts;
    // These two name no thread, and nothing tells whether a subagent is on screen.
    const shown = lifecycle.latest;
    if (method === APP_SERVER.commandExec && shown) return runGit(shown, params, next, service);
    if (method === APP_SERVER.skillsList && shown) return withTargetsSkills(await next(params), shown, service.entry);

    const thread = service.threads.find(String(params.threadId));
    if (thread && isOneOf(method, APP_SERVER.threadShellCommand, APP_SERVER.turnStart)) lifecycle.noteInput(thread);
    if (method === APP_SERVER.threadShellCommand && thread && isEnvhopsToRun(thread, String(params.command)))
      return this.#run(thread, String(params.command));
    const typed = [...this.#typed].filter((command) => command.thread === thread);
    const inOwnTurn = typed.filter(({ ownTurn }) => ownTurn);
    if (method === APP_SERVER.turnInterrupt) {
      for (const command of typed) void command.interrupt();
      if (inOwnTurn.length > 0 && !thread?.turn) return {};
    }
    // A prompt that is typed meanwhile starts a turn afterwards, with the command's output before it.
    if (isOneOf(method, APP_SERVER.turnSteer, APP_SERVER.turnStart) && inOwnTurn.length > 0)
      await Promise.all(inOwnTurn.map(({ ended }) => ended));

    const reply = await next(params);
    // After the reply, since the TUI drops what is said of a thread that it does not have yet.
    if (opensThread(method)) setImmediate(() => this.#follow());
    return reply;
  }

  #run(thread: CodexThread, line: string): Json {
    const command = new TypedCommand(thread, line, this.parts);
    this.#typed.add(command);
    void command.ended.then(() => this.#typed.delete(command));
    return {};
  }

  #follow(): void {
    const { lifecycle, proxy, progress } = this.parts;
    const thread = lifecycle.latest;
    if (!thread) return;
    const { target, cwd } = thread.place;
    const place = isLocal(target) ? '' : `${target.id} ${cwd}`;
    if (place !== this.#skillsOf)
      void Promise.resolve(thread.returning).then(() => proxy.notify(APP_SERVER.skillsChanged, {}));
    this.#skillsOf = place;
    if (!place || this.#hasSaidWhatStays) return;
    this.#hasSaidWhatStays = true;
    progress.tell(thread, `${STAYS_HERE} ${target.id}.`);
  }
}
