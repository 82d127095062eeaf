import { type Command, isKnown, UNKNOWN } from '../../policy/shell/events.ts';
import { defaultBranchOf, LIST_DEFAULT_BRANCHES } from '../formats/default-branch.ts';
import { parseRules, RULES_FILE, type Rules } from '../formats/rules.ts';
import type { Territory } from './territory.ts';
import type { GuardView } from './view.ts';

/** What the guard knows while it judges one call. */
export interface Context {
  readonly view: GuardView;
  /** The coordinator's, for a worker that envhop runs. Otherwise each repository has its own. */
  readonly rules: Rules | undefined;
  /** Earlier commands of the call that move HEAD. */
  readonly switches: Switch[];
  /** Settings that earlier commands of the call write. */
  readonly settings: Map<string, string>;
  /** `undefined` for an agent that is no worker. */
  territory(): Promise<Territory | undefined>;
  /** An earlier command of the call makes a repository or visits submodules, so an unknown folder is taken for that. */
  usesOtherRepositories?: boolean;
}

interface Switch {
  readonly repository: Repository;
  readonly block: string;
  /** Asked only if a push follows. `undefined` if HEAD stays where it is after all. */
  branch(): Promise<string | undefined> | string;
}

/** The repository that one command works in, as it will be when that command runs. Nothing is read until needed. */
export class Repository {
  readonly #answers = new Map<string, Promise<string | undefined>>();

  constructor(
    private readonly context: Context,
    private readonly command: Pick<Command, 'route' | 'block'>,
    /** git's options that say where the repository is. */
    private readonly location: readonly string[],
    /** Settings for this command alone. */
    private readonly overrides: ReadonlyMap<string, string> = new Map(),
  ) {}

  /** The guard enters no machine on a command's say-so, so what lies beyond a client stays unknown. */
  ask(...args: string[]): Promise<string | undefined> {
    const argv = [...this.location, ...args];
    if (this.command.route.length > 0 || !argv.every(isKnown)) return Promise.resolve(undefined);
    const key = args.join(' ');
    const answer = this.#answers.get(key) ?? this.context.view.git(argv).then((text) => text?.replace(/\n$/, ''));
    this.#answers.set(key, answer);
    return answer;
  }

  /** A pattern in a folder's name stands for folders that the guard has not seen. */
  get isReadable(): boolean {
    return this.command.route.length === 0 && this.location.every((word) => isKnown(word) && !/[*?]/.test(word));
  }

  /** By its name alone, and so without starting git. */
  isAt(folder: string): boolean {
    const [, cwd, ...more] = this.location;
    return this.command.route.length === 0 && isKnown(folder) && cwd === folder && more.length === 0;
  }

  gitDir(): Promise<string | undefined> {
    return this.ask('rev-parse', '--absolute-git-dir');
  }

  async root(): Promise<string | undefined> {
    return (await this.#head())?.root;
  }

  async rules(): Promise<Rules> {
    if (this.context.rules) return this.context.rules;
    const root = await this.root();
    const text = root && (await this.context.view.read(`${root}/${RULES_FILE}`));
    return parseRules(text, defaultBranchOf(await this.ask(...LIST_DEFAULT_BRANCHES)));
  }

  /** Keys are in lower case, and the last value of each wins. */
  async settings(): Promise<Map<string, string>> {
    const saved = ((await this.ask('config', '--list', '-z')) ?? '').split('\0').map((entry): [string, string] => {
      const [key = '', ...lines] = entry.split('\n');
      return [key.toLowerCase(), lines.length > 0 ? lines.join('\n') : 'true'];
    });
    return new Map([...saved, ...this.context.settings, ...this.overrides]);
  }

  willSwitch(branch: Switch['branch']): void {
    if (this.command.route.length > 0) return;
    this.context.switches.push({ repository: this, block: this.command.block, branch });
  }

  /** Empty when HEAD is detached. */
  async branch(): Promise<string> {
    let current = (await this.#head())?.branch ?? UNKNOWN;
    for (const { repository, block, branch } of this.context.switches) {
      const [theirs, ours] = [await repository.root(), await this.root()];
      if (theirs !== undefined && theirs !== ours) continue;
      const next = (await branch()) ?? current;
      const isCertain = theirs !== undefined && this.command.block.startsWith(block);
      current = isCertain || next === current ? next : UNKNOWN;
    }
    return current;
  }

  /** Each start of git is a tenth of the guard's time, so one answers both, except before the first commit. */
  async #head(): Promise<{ root: string; branch: string } | undefined> {
    const both = await this.ask('rev-parse', '--show-toplevel', '--symbolic-full-name', 'HEAD');
    const root = both?.replace(/\n.*$/, '') ?? (await this.ask('rev-parse', '--show-toplevel'));
    const ref = both ?? (await this.ask('symbolic-ref', 'HEAD'));
    return root && ref ? { root, branch: /^refs\/heads\/(.*)$/m.exec(ref)?.[1] ?? '' } : undefined;
  }
}
