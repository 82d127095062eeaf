// A target's pack joins the repository only after git has checked it, as it checks a fetch with `transfer.fsckObjects`.
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { EnvhopError, hasCode, messageOf } from '../../base/error.ts';
import type { LocalRepository } from './local-repository.ts';

export class Quarantine {
  /** Sees the repository's objects and those in here. */
  readonly view: LocalRepository;
  /** Where the pack is to be written. */
  readonly file: string;
  readonly #folder: string;
  #name: string | undefined;

  private constructor(
    local: LocalRepository,
    private readonly objects: string,
    owner: string,
  ) {
    // `git gc` clears away a folder of this name that a kill has left.
    this.#folder = join(objects, `tmp_objdir-envhop-${owner}`);
    this.file = join(this.#folder, 'pack', 'incoming.pack');
    this.view = local.with({ GIT_OBJECT_DIRECTORY: this.#folder });
  }

  /** Worktrees share their objects, so each project has a folder of its own in there, named for its state's. */
  static async open(local: LocalRepository, stateFolder: string): Promise<Quarantine> {
    const quarantine = new Quarantine(local, await local.pathOf('objects'), basename(stateFolder));
    quarantine.close();
    for (const name of ['pack', 'info']) mkdirSync(join(quarantine.#folder, name), { recursive: true });
    writeFileSync(join(quarantine.#folder, 'info', 'alternates'), '..\n');
    return quarantine;
  }

  /** Rejects with `refused` unless the pack is sound, and completes this commit's history. */
  async check(commit: string): Promise<void> {
    const packs = join(this.objects, 'pack');
    // --strict also wants every object that is named, and a partial clone lacks some that nobody has changed.
    const isPartial = existsSync(packs) && readdirSync(packs).some((name) => name.endsWith('.promisor'));
    try {
      const printed = await this.view.run(['index-pack', isPartial ? '--fsck-objects' : '--strict', this.file]);
      if ((await this.view.commitsAmong([commit])).length === 0) throw new EnvhopError('failed', 'it sent no commit');
      const promised = isPartial ? ['--missing=allow-promisor'] : [];
      await this.view.run(['rev-list', '--objects', '--quiet', ...promised, commit, '--not', '--all', '--']);
      this.#name = `pack-${printed.trim()}`;
    } catch (error) {
      if (!hasCode(error, 'failed')) throw error;
      const reason = messageOf(error).replace(/^git failed in .*?: (fatal|error): /, '');
      throw new EnvhopError('refused', `They fail git's checks: ${reason.replace(/\.$/, '')}.`, { cause: error });
    }
  }

  /** Moves a checked pack into the repository. git sees it once its index is there. */
  accept(): void {
    if (!this.#name) return;
    mkdirSync(join(this.objects, 'pack'), { recursive: true });
    for (const ending of ['.pack', '.idx'])
      renameSync(this.file.replace(/\.pack$/, ending), join(this.objects, 'pack', this.#name + ending));
  }

  close(): void {
    rmSync(this.#folder, { recursive: true, force: true });
  }
}
