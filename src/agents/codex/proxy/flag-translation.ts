import { isObject } from '../../../base/json.ts';
import type { CodexArguments } from '../launch/arguments.ts';
import { hasFlag } from '../launch/arguments.ts';
import type { Plan } from '../launch/plan.ts';
import { reviewStart } from '../launch/review.ts';
import { APP_SERVER, opensThread } from '../methods.ts';
import type { Json } from '../protocol.ts';

const ALREADY_ON_SERVER = /^(hooks|features\.(codex_)?hooks|shell_environment_policy)(\.|$)/;
const PERMISSION_FIELDS = ['sandboxPolicy', 'permissions', 'approvalPolicy', 'approvalsReviewer'];

/** Writes the flags that the client would have rejected into its requests. */
export class FlagTranslation {
  #permissions: Json;
  #hasOpenedThread = false;

  constructor(
    private readonly plan: Plan,
    private readonly args: CodexArguments,
  ) {
    this.#permissions = plan.permissions;
  }

  apply(method: string, params: Json): [method: string, params: Json] {
    const { plan } = this;
    if (opensThread(method)) {
      this.#hasOpenedThread = true;
      const forks = method === APP_SERVER.threadResume && plan.batch && this.args.command[1] === 'fork';
      return [forks ? APP_SERVER.threadFork : method, this.#opening(params)];
    }
    if (method === APP_SERVER.turnStart && this.args.review)
      return [APP_SERVER.reviewStart, reviewStart(params, this.args.review)];
    if (method === APP_SERVER.turnStart && plan.batch) {
      const images = plan.images.map((path) => ({ type: 'localImage', path }));
      return [method, { ...params, ...plan.turnParams, input: [...images, params.input].flat() }];
    }
    // Against a server, `resume --last` and the picker would offer the sessions of every folder.
    const picks = ['resume', 'fork'].includes(this.args.command[0] ?? '') && !this.#hasOpenedThread;
    if (method === APP_SERVER.threadList && picks && !params.searchTerm && !hasFlag(this.args, '--all')) {
      return [method, { ...params, cwd: params.cwd ?? plan.cwd }];
    }
    if (method === APP_SERVER.threadSettingsUpdate && PERMISSION_FIELDS.some((field) => params[field]))
      this.#permissions = {};
    return [method, params];
  }

  #opening(params: Json): Json {
    const { threadParams, threadConfig, extraRoots, cwd } = this.plan;
    const opening: Json = { ...params, ...threadParams, ...this.#permissions };
    // Codex takes a sandbox mode or a permission profile, never both.
    if (this.#permissions.sandbox) opening.permissions = null;
    if (this.#permissions.permissions) opening.sandbox = null;
    if (extraRoots.length > 0) opening.runtimeWorkspaceRoots = [opening.cwd ?? cwd, ...extraRoots];
    const config = { ...threadConfig, ...withoutHooks(isObject(params.config) ? params.config : {}) };
    return { ...opening, config: Object.keys(config).length > 0 ? config : null };
  }
}

/**
 * The TUI repeats some of its flags here, where they beat the server's. `--disable hooks` would turn off envhop's hooks
 * with the user's, and a whole table would replace one to which envhop has added.
 */
function withoutHooks(config: Json): Json {
  const entries = Object.entries(config).flatMap(([key, value]): [string, unknown][] =>
    key === 'features' && isObject(value)
      ? Object.entries(value).map(([name, on]) => [`features.${name}`, on])
      : [[key, value]],
  );
  return Object.fromEntries(entries.filter(([key]) => !ALREADY_ON_SERVER.test(key)));
}
