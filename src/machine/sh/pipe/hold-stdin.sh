# Holds the program's stdin open between attachments. Ends the program when it is told to, or when nobody is attached
# and the program has no child at work. Runs in the job's `pipe` folder.
#
# Arguments: none
# Output: none.
# Descriptors:
#   3  `control`, with a line for each event: "pid NUMBER", "left" (an attachment has), "stop" or "ended"
#   4  `stdin`
#   5  for a moment, a pipe that the program reads
. ./restart.sh
trap finish HUP TERM
export envhop_pid="${envhop_pid-}" envhop_event="${envhop_event-}"

# Nobody can attach to a folder that was removed.
is_unattended() {
  read -r name <attached || return 0
  [ -e "left.$name" ] || [ -e full ]
}

has_children() {
  if [ -d /proc/self ]; then
    grep -qs ") [^Z] $envhop_pid " /proc/[0-9]*/stat
  else
    # shellcheck disable=SC2009 # pgrep counts zombies too.
    ps -A -o ppid= -o stat= | grep -q "^ *$envhop_pid  *[^Z ]"
  fi
}

# By SIGKILL, so that the program takes nothing along that was meant to outlive it, as with nohup. Such a process may
# still print into a pipe that only the program reads, and would then die of SIGPIPE. So each pipe gets another reader.
end_program() {
  trap '' HUP
  for pipe in "/proc/$envhop_pid"/fd/*; do
    if [ -p "$pipe" ] && [ "${pipe##*/}" -gt 2 ]; then
      { cat <&5 3<&- 4<&- & } 5<"$pipe"
    fi
  done
  kill -KILL "$envhop_pid"
  finish
}

while :; do
  case $envhop_event in
    pid*) envhop_pid=${envhop_event#pid } ;;
    stop) end_program ;;
    ended) finish ;;
    left)
      while is_unattended; do
        sleep 2
        if is_unattended && ! has_children; then end_program; fi
      done
      ;;
  esac
  read -r envhop_event <&3 || finish
done
