// What runs in a target to carry a job. docs/jobs.md describes the files that it keeps.

import { LIST_SIZES } from '../files/sizes.ts';

/** The format's version is part of a spool's name. */
export const SPOOL_PREFIX = 'envhop-jobs1-';

/** Where a spool may lie, best first. XDG_RUNTIME_DIR goes when its user logs out, which a job must outlive. */
export const SPOOL_BASES = '"${TMPDIR-}" /tmp /dev/shm /var/tmp "${XDG_RUNTIME_DIR-}"';

/** Set for a job's processes, so that those which left its session can still be found. */
export const JOB_VARIABLE = 'ENVHOP_JOB';

/** The first file of a job's output, `out.0`, holds at least this much and stays. */
export const HEAD_BYTES = 8 << 20;
const SEGMENT_BYTES = 2 << 20;

/** A notice carries this much, so that a short command needs no second round trip. */
export const NOTICE_BYTES = 32_000;

// dd is the one portable reader that writes at once, reads nothing ahead, and stops after a bounded amount.
// Its count of reads, which may follow a warning, tells the end of the input.
// Each file is named for its offset in the output. Past the first, only the newest three are kept.
const PUMP = `trap '' HUP INT QUIT TERM
export LC_ALL=C
start=0 limit=${HEAD_BYTES} older= old= size=
while true >>"out.$start" || { cat >/dev/null; false; }; do
  if said=$(dd bs=65536 count=32 2>&1 >>"out.$start"); then
    reads=\${said%% records in*}
    [ $((\${reads##*[!0-9+]})) -eq 32 ] || break
  else
    true >lossy
  fi
  set -- $(${LIST_SIZES} "out.$start"); size=$5
  [ $((size)) -ge $limit ] || continue
  [ -z "$older" ] || rm -f "out.$older"
  older=$old
  [ $start = 0 ] || old=$start
  start=$((start + size)) limit=${SEGMENT_BYTES}
done`;

/**
 * Starts ahead of its command and waits for a line on stdin, so that a command pays for no start but its own.
 * States are empty files, which a full disk still takes.
 */
export const RUNNER = `job=$1
cd "$job" || exit
true >ready
notify() { echo "$1 $2 $job" 1<>../notices; }
trap : HUP INT QUIT TERM
{
  trap : HUP INT QUIT TERM
  (read -r _ || exec rm -rf "$job"; exec </dev/null 2>&1 6<&-; . ./start)
  true >"exit.$?"
  exec >&-
  [ ! -e watched ] || notify exit -
} | {
${PUMP}
true >closed
said=\${said%% byte*}
[ -z "$size" ] || said=
said=\${said##*[!0-9]}
notify closed "\${said:--}"
}`;

/**
 * The one writer of notices, so that they never interleave. `$1` is the mark that frames them.
 * A short output goes in one write, with no program started: where dd has counted it, or `read` can stop at a limit.
 * The first way drops NUL bytes, which shows against the size.
 */
export const RELAY = `mark=$1 newline='\n'
export LC_ALL=C
short() {
  case $size in
    [0-9] | [0-9][0-9] | [1-4][0-9][0-9])
      while IFS= read -r line; do text=$text$line$newline; done
      text=$text$line ;;
    *) IFS= read -r -d '' -n 500 text 2>/dev/null; [ $? = 1 ] && [ -n "$text" ]
  esac <out.0
}
while read -r event size job; do
  cd "$job" 2>/dev/null || continue
  set -- *
  heading="$mark$event \${job##*/} $size$newline$*$newline" text=
  if [ "$event" = exit ] || [ ! -s out.0 ] || short; then printf %s "$heading$text$mark"
  else printf %s "$heading"; head -c ${NOTICE_BYTES} out.0 2>/dev/null; printf %s "$mark"; fi
done`;

/**
 * Most commands end at once, and their output with them, so one notice says all. For any other this asks for a notice
 * of the exit too. Each side writes its file before it looks for the other's, so one of them sends it.
 */
export const WATCH = `job=$1; true >"$job/watched"
set -- "$job"/exit.*; [ ! -e "$1" ] || echo "exit - $job" 1<>"$job/../notices"`;

/**
 * Defines `launch`, which gives a job a session of its own. A background job starts with SIGINT ignored, which sh
 * cannot undo; this prints `deaf` where nothing else can either. Forking twice would, but in a container with no init
 * every job would then stay as a zombie.
 */
export const LAUNCHER = `if env --default-signal=INT setsid true 2>/dev/null; then
  launch() { exec env --default-signal=INT,QUIT setsid "$@"; }
elif perl -MPOSIX -e 1 2>/dev/null; then
  launch() { exec perl -MPOSIX -e '$SIG{INT} = $SIG{QUIT} = "DEFAULT"; setsid; exec @ARGV' "$@"; }
else
  echo deaf
  launch() { command -v setsid >/dev/null && exec setsid "$@"; exec "$@"; }
fi`;
