import { mkdirSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { messageOf } from '../../base/error.ts';
import { exitCodeFor } from '../../base/exit-code.ts';
import { readText } from '../../config/read-text.ts';
import type { Project } from '../project.ts';
import { Log } from './log.ts';
import { epicsFolder, recordFile, type Task, type WorkerRecord } from './record.ts';
import { TurnLock } from './turn-lock.ts';

/** Each is a file of one line. All but the last two are the protocol's. */
type Field = 'profile' | 'epic' | 'branch' | 'env' | 'session-id' | 'started' | 'status' | 'delivered' | 'refused';

export class Worker {
  readonly log: Log;
  readonly lock: TurnLock;

  constructor(
    readonly project: Project,
    readonly profile: string,
    /** Where its state is. */
    readonly folder: string,
    public record: WorkerRecord,
  ) {
    this.log = new Log(join(folder, 'log'));
    this.lock = new TurnLock(join(folder, 'turn'), profile);
  }

  get(field: Field): string | undefined {
    return readText(join(this.folder, field))?.trim();
  }

  set(field: Field, value: string): void {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    writeFileAtomic.sync(join(this.folder, field), `${value}\n`);
  }

  timeOf(field: Field): Date | undefined {
    return statSync(join(this.folder, field), { throwIfNoEntry: false })?.mtime;
  }

  clear(field: Field): void {
    rmSync(join(this.folder, field), { force: true });
  }

  get epic(): string {
    return this.get('epic') ?? '';
  }

  get branch(): string {
    return this.get('branch') ?? '';
  }

  get isStarted(): boolean {
    return this.get('started') !== undefined;
  }

  get isLocal(): boolean {
    return !this.record.remote && !this.record.cloud;
  }

  /** Where its agent starts: the worktree, or an empty folder if that is in a target. */
  get localFolder(): string {
    const gitDir = dirname(this.folder);
    const pointer = this.isLocal ? readText(join(gitDir, 'gitdir')) : undefined;
    return pointer ? dirname(resolve(gitDir, pointer.trim())) : folderFor(this.project, this.profile);
  }

  async save(record: WorkerRecord): Promise<void> {
    await recordFile(this.project.commonDir, this.profile).write(record);
    this.record = record;
  }

  update(changes: Partial<WorkerRecord>): Promise<void> {
    return this.save({ ...this.record, ...changes });
  }

  /** Another process may have changed the record since it was read. */
  reload(): void {
    this.record = recordFile(this.project.commonDir, this.profile).read() ?? this.record;
  }

  /** For a turn that ended outside its agent. */
  noteFailure(error: unknown, stop: AbortSignal): void {
    this.log.note(stop.aborted ? `The turn of ${this.profile} was stopped.` : messageOf(error));
    this.set('status', String(stop.aborted ? exitCodeFor(stop.reason) : 1));
  }

  async noteTask(epic: string, facts: Task): Promise<void> {
    const record = recordFile(this.project.commonDir, this.profile).read();
    if (!record?.cloud) return;
    const tasks = { ...record.cloud.tasks, [epic]: { ...record.cloud.tasks[epic], ...facts } };
    await this.save({ ...record, cloud: { ...record.cloud, tasks } });
  }

  forget(): void {
    for (const folder of [this.folder, epicsFolder(this.project.commonDir, this.profile)])
      rmSync(folder, { recursive: true, force: true });
    rmSync(recordFile(this.project.commonDir, this.profile).path, { force: true });
  }
}

export const workersFolderName = ({ mainRoot }: Project): string => `${basename(mainRoot)}-workers`;

export function folderFor(project: Project, profile: string): string {
  return resolve(process.env.CR_WORKTREES || join(project.mainRoot, '..', workersFolderName(project)), profile);
}
