// Scripts that look at jobs and end them. They need only a job's folder, so any envhop can run them.
import { LIST_SIZES } from '../files/sizes.ts';
import { JOB_VARIABLE, SPOOL_BASES, SPOOL_PREFIX } from './runner.ts';

/** `alive FOLDER` also sets `pid`. After a restart, the runner's number may belong to something else. */
export const ALIVE = `alive() {
  for pid in "$1"/pid.*; do pid=\${pid##*.}; done
  kill -0 "$pid" 2>/dev/null || return
  [ ! -e "$1/ready" ] || [ ! -d /proc/self ] || grep -q "\${1##*/}" "/proc/$pid/cmdline" 2>/dev/null
}`;

/** `each_spool COMMAND` runs it on every spool of this account. */
export const EACH_SPOOL = `each_spool() {
  for base in ${SPOOL_BASES}; do
    for spool in "\${base:-/tmp}"/${SPOOL_PREFIX}*; do
      if [ -O "$spool" ] && [ ! -L "$spool" ]; then "$1" "$spool"; fi
    done
  done
}`;

/**
 * Arguments: folder, offset, most bytes. Prints the job's states, then where the bytes start and how many there are
 * in all, then the bytes: those at the offset, or the next that are still kept.
 */
export const POLL = `${ALIVE}
alive "$1" && running=running || running=
cd "$1" || exit 3
echo * $running
from=$2 most=$3 best= total=0
set -- $(${LIST_SIZES} out.* 2>/dev/null | while read -r _ _ _ _ size rest; do echo $size \${rest##* }; done)
while [ $# -gt 1 ]; do
  case $2 in out.*)
    start=\${2#out.}; end=$((start + $1))
    [ $end -le $total ] || total=$end
    if [ $end -gt $from ] && [ $start -le \${best:-$start} ]; then best=$start; fi
  esac
  shift 2
done
[ \${best:-0} -le $from ] || from=$best
echo $from $total
[ -z "$best" ] || [ $most = 0 ] || tail -c +$((from - best + 1)) "out.$best" | head -c $most
exit 0`;

/** Succeeds once the job's `dd` sleeps, which it does only on an empty pipe. Without /proc, time has to do. */
export const DRAINED = `${ALIVE}
alive "$1" || exit
[ -d /proc/self ] || exec sleep 0.1
grep -qsE "\\(dd\\) S [0-9]+ [0-9]+ $pid " /proc/[0-9]*/stat`;

/** A start whose request was cut off may yet arrive. Whoever makes `command` first decides whether it runs. */
export const FORESTALL = 'set -C; true >"$1/command"';

export const SIGNAL = `${ALIVE}
alive "$1" && kill "-$2" "-$pid"`;

// A job's processes: those in its session, those that carry its variable, and the descendants of both.
// In /proc/PID/stat the name's ")" is followed by state, parent, group and session.
const END = `members() {
  if [ ! -d /proc/self ]; then
    for group in $groups; do kill -0 "$group" && printf '%s ' "$group"; done
    return
  fi
  before=
  found=$(grep -lE "\\) [^Z] [0-9]+ [0-9]+ ($leaders) " /proc/[0-9]*/stat
    grep -lE "${JOB_VARIABLE}=.*/($ids)/" /proc/[0-9]*/environ)
  while [ "$found" != "$before" ]; do
    before=$found
    any=$(echo $found | tr -cs 0-9 '|')
    any="none\${any%|}"
    found=$(grep -lE "^($any) .*\\) [^Z] |\\) [^Z] ($any) " /proc/[0-9]*/stat)
  done
  [ -z "$found" ] || echo $found | tr -cs 0-9 ' '
}
pause() { sleep 0.05 || sleep 1; }
end() {
  leaders=none ids=none groups=
  for job; do
    ids="$ids|\${job##*/}"
    if alive "$job"; then leaders="$leaders|$pid" groups="$groups -$pid"; fi
  done
  # Listed first, since a child loses its parent when that ends. A group is signalled as one, so that no shell
  # outlives its child and goes on to its next command.
  first=$(members)
  kill -TERM $groups $first
  kill -CONT $groups $first
  for _ in 1 2 3 4 5 6 7 8; do
    pause
    [ -n "$(members)" ] || break
  done
  kill -KILL $(members) $first
}`;

/** Ends every process of the jobs whose folders are given: politely, and after half a second by force. */
export const END_JOBS = `${ALIVE}
${END}
end "$@" 2>/dev/null
exit 0`;

export const SPOOL_KEPT = 3;

/**
 * Ends a spool's conversation. Commands are ended, and what they left in the background is hung up on, as when a
 * terminal closes: so nohup, setsid and tmux work as usual. A detached job is left alone.
 */
export const CLOSE_SPOOL = `exec 2>/dev/null
${ALIVE}
${END}
spool=$1 left= spared=none
set --
for job in "$spool"/*/command; do
  job=\${job%/*}
  if [ -e "$job/detached" ]; then spared="$spared|\${job##*/}"; continue; fi
  if [ -e "$job/closed" ] || ! alive "$job"; then continue; fi
  case $(echo "$job"/exit.*) in *'*') set -- "$@" "$job" ;; *) left="$left -$pid" ;; esac
done
[ $# = 0 ] || end "$@"
for file in $(grep -l "${JOB_VARIABLE}=\${spool##*/}/" /proc/[0-9]*/environ); do
  read -r stat <"\${file%/*}/stat" || continue
  set -- \${stat##*) }
  grep -qE "${JOB_VARIABLE}=.*/($spared)/" "$file" && continue
  grep -q "${JOB_VARIABLE}=.*/$4/" "$file" && left="$left \${stat%% *}"
done
[ -z "$left" ] || { kill -HUP $left; pause; }
[ $spared = none ] || exit ${SPOOL_KEPT}
for job in "$spool"/*/command; do alive "\${job%/*}" && [ ! -e "\${job%/*}/closed" ] && exit ${SPOOL_KEPT}; done
rm -rf "$spool"`;

/** `stale SPOOL`: nothing runs in it, and nothing has changed for a day. */
export const STALE = `${ALIVE}
stale() {
  for job in "$1"/*/ready; do alive "\${job%/*}" && return 1; done
  [ -z "$(find "$1" -mtime -1 || echo unknown)" ]
}`;

export const SWEEP = `${STALE}
${EACH_SPOOL}
sweep() { ! stale "$1" || rm -rf "$1"; }
each_spool sweep`;
