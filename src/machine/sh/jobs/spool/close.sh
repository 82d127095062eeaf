# Ends a spool's conversation. Commands are ended, and what they left in the background is hung up on, as when a
# terminal closes: so nohup, setsid and tmux work as usual. A detached job is left alone.
#
# Arguments: SPOOL [ID PID DETACHED]..., naming the jobs that may still run, in case their folders were deleted
# Output: none
# Status: 3 if the spool is kept, since something still uses it
spool=$1
shift
. ../lib/end.sh
. ../lib/restore.sh
exec 2>/dev/null

while [ $# -gt 0 ]; do
  if [ ! -e "$spool/$1/command" ] && is_runner "$2" "$spool/$1"; then restore_folder "$spool/$1" "$2"; fi
  if [ -n "$3" ] && is_own_folder "$spool"; then true >"$spool/$1/detached"; fi
  shift 3
done
is_own_folder "$spool" || [ ! -e "$spool" ] || exit 0

has_exited() {
  set -- "$1"/exit.*
  [ -e "$1" ]
}

# The jobs to end gather in the arguments.
to_hang_up='' spared=''
for command in "$spool"/*/command; do
  job=${command%/*}
  if [ -e "$job/detached" ]; then
    spared="$spared ${job##*/} "
  elif [ -e "$job/closed" ] || ! is_alive "$job"; then
    continue
  elif has_exited "$job"; then
    to_hang_up="$to_hang_up -$pid"
  else
    set -- "$@" "$job"
  fi
done
[ $# = 0 ] || end_jobs "$@"

# print_mark PID
print_mark() {
  if [ -d /proc/self ]; then tr '\000' '\n' <"/proc/$1/environ"; else ps eww -o command= -p "$1" | tr ' ' '\n'; fi |
    grep "^ENVHOP_JOB=${spool##*/}/"
}

# A mark ends with the session that its job had. What has left that session stays.
marked=$(list_marked "ENVHOP_JOB=${spool##*/}/")
for pid in $marked; do eval "marked_$pid=yes"; done
for process in ${marked:+$(list_processes)}; do
  pid=${process%%:*}
  eval "[ -n \"\${marked_$pid-}\" ]" || continue
  mark=$(print_mark "$pid")
  id=${mark#*/}
  case $spared in *" ${id%%/*} "*) continue ;; esac
  case $mark in */"${process##*:}"/) to_hang_up="$to_hang_up $pid" ;; esac
done
if [ -n "$to_hang_up" ]; then
  # shellcheck disable=SC2086 # The list is split into numbers.
  kill -HUP $to_hang_up
  pause
fi

[ -z "$spared" ] || exit 3
for command in "$spool"/*/command; do
  if [ ! -e "${command%/*}/closed" ] && is_alive "${command%/*}"; then exit 3; fi
done
rm -rf "$spool"
