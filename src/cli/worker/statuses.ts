import { EnvhopError } from '../../base/error.ts';
import type { Project } from '../../workers/project.ts';
import { askCloud, type CloudState } from '../../workers/state/cloud-state.ts';
import { listWorkers, requireWorker } from '../../workers/state/roster.ts';
import { overlapsOf, statusOf } from '../../workers/state/status.ts';
import type { Worker } from '../../workers/state/worker.ts';
import { warn } from '../print.ts';

const CLOUD_MS = 15_000;

export type Report = Awaited<ReturnType<Statuses['read']>>[number];

/** For a command that may look many times. It asks the cloud seldom, and gives each warning once. */
export class Statuses {
  readonly #warned = new Set<string>();
  readonly #cloud = new Map<string, { readonly at: number; readonly state: CloudState | undefined }>();

  constructor(private readonly project: Project) {}

  /** With no profiles, all of them. */
  async read(profiles: readonly string[]) {
    const named = profiles.map((profile) => requireWorker(this.project, profile));
    // The others count only for overlaps.
    const isWanted = ({ profile }: { profile: string }) => named.length === 0 || profiles.includes(profile);
    const workers = listWorkers(this.project, named.length === 0 ? this.#warnOnce : () => {});
    const found = await Promise.all(
      workers.map(async (worker) => {
        try {
          return [statusOf(worker, isWanted(worker) ? await this.#askCloud(worker) : undefined)];
        } catch (error) {
          if (!(error instanceof EnvhopError) || profiles.includes(worker.profile)) throw error;
          this.#warnOnce(error.message);
          return [];
        }
      }),
    );
    const all = found.flat();
    return all.filter(isWanted).map((status) => ({ ...status, overlaps: overlapsOf(status, all) }));
  }

  async #askCloud(worker: Worker): Promise<CloudState | undefined> {
    const id = worker.record.cloud?.tasks[worker.epic]?.id;
    if (id === undefined) return undefined;
    const known = this.#cloud.get(id);
    if (known && performance.now() - known.at < CLOUD_MS) return known.state;
    const state = await askCloud(worker).catch((error) => {
      if (!(error instanceof EnvhopError)) throw error;
      this.#warnOnce(`${worker.profile}: ${error.message}`);
      return known?.state;
    });
    this.#cloud.set(id, { at: performance.now(), state });
    return state;
  }

  readonly #warnOnce = (message: string): void => {
    if (!this.#warned.has(message)) warn(message);
    this.#warned.add(message);
  };
}
