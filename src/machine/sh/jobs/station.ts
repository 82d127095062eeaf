import { EnvhopError } from '../../../base/error.ts';
import { plainLine } from '../../../base/text.ts';
import { newNonce } from '../../../link/dial.ts';
import type { Link } from '../../../link/link.ts';
import type { Reply, Shell } from '../../../link/shell.ts';
import { SWEEP } from './control.ts';
import { LAUNCHER, RELAY, RUNNER, SPOOL_BASES, SPOOL_PREFIX } from './runner.ts';
import { type JobSpec, startScript } from './spec.ts';

/** A request about a job takes milliseconds, so this long without an answer means a dead link. */
export const ANSWER_SECONDS = 12;

// The live shell holds the writing end of the relay's pipe, so the relay ends when it does, however that happens.
// It waits for the relay as it leaves: in a container with no init, an orphan would stay as a zombie.
const SET_UP = `for program in dd grep head mkfifo tail tr wc; do command -v $program >/dev/null || echo "lacks $program"; done
${LAUNCHER}
[ -n "$scratch" ] && mkfifo "$scratch/notices" && command exec 8<>"$scratch/notices" 7<"$scratch/notices" && {
  (${RELAY}) <&7 >&2 7<&- 8>&- &
  relay=$! spare= leaving='exec 8>&- 9>&-; wait $relay $spare'
  exec 7<&-
  shift
  for spool; do [ ! -d "$spool" ] || ln -sf "$scratch/notices" "$spool/notices"; done
}`;

const NEW_SPOOL = `for base in ${SPOOL_BASES}; do
  spool=\${base%/}/$1
  case $base in /*) mkdir -m 700 "$spool" || continue ;; *) continue ;; esac
  if printf %65536s >"$spool/run" && printf '%s\\n' "$2" >"$spool/run" && ln -s "$scratch/notices" "$spool/notices"; then
    printf %s "$spool"
    exit
  fi
  rm -rf "$spool"
done`;

// Arguments: the new job's folder, then folders to remove. A runner whose gate closes unopened removes itself.
// It holds its input open from the start, since a pipe that nobody holds drops what is written.
const PREPARE = `jobs >/dev/null
spare=
if { mkdir "$1" && mkfifo "$1/gate" "$1/input" && command exec 9<>"$1/gate" 7<"$1/gate" 6<>"$1/input"; } 2>/dev/null; then
  launch sh "\${1%/*}/run" "$1" <&7 >/dev/null 2>&1 7<&- 8>&- 9>&- &
  spare=$!
  exec 7<&- 6<&-
  true >"$1/pid.$spare"
fi
shift
[ $# = 0 ] || rm -rf "$@"`;

// Arguments: the job's folder, its working folder, its script, its label, and whether it is detached.
const GO = `if [ ! -d "$2" ] || [ ! -x "$2" ]; then
  said=nowhere
elif { kill -0 "$spare" && printf '%s\\n' "$3" >"$1/start" && { [ -z "$5" ] || true >"$1/detached"; }; } 2>/dev/null; then
  set -C
  printf %s "$4" 2>/dev/null >"$1/command" && echo >&9 && spare= && said=started
  set +C
fi`;

// The same arguments. The folder has no runner: the command starts when a terminal is there for it.
const BERTH = `[ -d "$2" ] && [ -x "$2" ] || { echo nowhere >&2; exit; }
mkdir "$1" && printf '%s\\n' "$3" >"$1/start" && printf %s "$4" >"$1/command" &&
  { [ -z "$5" ] || true >"$1/detached"; } && echo started >&2`;

/** One link's means of starting jobs and hearing of their ends. The jobs themselves outlive it. */
export class Station {
  #spare: string | undefined;
  readonly #litter: string[] = [];

  private constructor(
    readonly link: Link,
    readonly shell: Shell,
    /** Where this link keeps the login environment. */
    readonly loginFile: string,
    /** Jobs here start with SIGINT ignored. */
    readonly deaf: boolean,
  ) {}

  /** Notices from `spools`, which earlier links made, come to this one from now on. */
  static async open(link: Link, spools: readonly string[]): Promise<Station> {
    const { shell, facts } = await link.open();
    const { status, stdout } = await shell.runInPlace(SET_UP, [shell.noticeMark, ...spools], ANSWER_SECONDS);
    const said = stdout.toString().split('\n');
    const lack = said.find((line) => line.startsWith('lacks '));
    if (lack) throw new EnvhopError(`${link.target.id} ${plainLine(lack, 20)}, which envhop needs to run commands.`);
    if (status !== 0) throw noRoom(link);
    return new Station(link, shell, `${facts.scratch}/login`, said.includes('deaf'));
  }

  run(script: string, args: readonly string[]): Promise<Reply> {
    return this.shell.run(script, args, ANSWER_SECONDS);
  }

  async newSpool(): Promise<string> {
    const name = SPOOL_PREFIX + newNonce().slice(0, 12);
    const [{ stdout }] = await Promise.all([this.run(NEW_SPOOL, [name, RUNNER]), this.shell.run(SWEEP)]);
    const spool = stdout.toString();
    if (!/^\/\P{Cc}{0,500}$/u.test(spool) || !spool.endsWith(name)) throw noRoom(this.link);
    return spool;
  }

  /** Has a runner waiting in `spool`, and returns its folder. */
  prepare(spool: string): string {
    if (this.#spare?.startsWith(spool)) return this.#spare;
    this.#spare = `${spool}/${newNonce().slice(0, 8)}`;
    // A failure shows when the job starts.
    this.shell.runInPlace(PREPARE, [this.#spare, ...this.#litter.splice(0)], ANSWER_SECONDS).catch(() => {});
    return this.#spare;
  }

  /** Hands a command to the waiting runner. Resolves to false if the spool could not take it, so that it never ran. */
  start(folder: string, spec: JobSpec): Promise<boolean> {
    this.#spare = undefined;
    return this.#hand('runInPlace', GO, folder, spec);
  }

  /** Leaves a command in a folder, for a terminal to start. Resolves to false if the spool could not take it. */
  berth(folder: string, spec: JobSpec): Promise<boolean> {
    return this.#hand('run', BERTH, folder, spec);
  }

  /** The folder goes with the next preparation, where no command waits for that. */
  discard(folder: string): void {
    this.#litter.push(folder);
  }

  async #hand(how: 'run' | 'runInPlace', script: string, folder: string, spec: JobSpec): Promise<boolean> {
    const start = startScript(spec, folder, this.loginFile);
    const lines = [plainLine(spec.label, 1000) || ' ', ...(spec.berth ? [spec.berth.target, spec.berth.folder] : [])];
    const args = [folder, spec.cwd, start, lines.join('\n'), spec.detached ? 'yes' : ''];
    // A long command takes its time over a slow link.
    const { stderr: said } = await this.shell[how](script, args, ANSWER_SECONDS + (start.length >> 14));
    if (said === 'nowhere') throw noFolder(this.link, spec.cwd);
    this.shell.expectMore();
    return said === 'started';
  }
}

export const noFolder = ({ target }: Link, folder: string): EnvhopError =>
  new EnvhopError(`Nothing ran: ${target.id} has no folder ${plainLine(folder)} that this account can enter.`);

export const noRoom = ({ target }: Link): EnvhopError =>
  new EnvhopError(
    `Nothing ran: ${target.id} has no room for a command's output. Make one of /tmp, /dev/shm or $TMPDIR writable there.`,
  );
