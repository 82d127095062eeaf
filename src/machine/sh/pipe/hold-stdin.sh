# Holds the program's stdin open between attachments. Ends the program when it is told to, or when nobody is attached
# and the program has no child at work. It uses no file, so it outlasts their removal.
#
# Arguments: none
# Output: none.
# Descriptors:
#   3  `control`, with a line for each event: "pid NUMBER", "attached NAME", "left NAME", "stop" or "ended"
#   4  `stdin`
#   5  for a moment, a pipe that the program reads
. ./restart.sh
trap finish HUP TERM
export envhop_pid="${envhop_pid-}" envhop_attached="${envhop_attached-}" envhop_event="${envhop_event-}"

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

# The event queues behind any that come meanwhile, such as a new attachment.
check_later() {
  sleep 2
  echo "check $envhop_attached" >&3
}

follow_events() {
  while :; do
    case $envhop_event in
      pid*) envhop_pid=${envhop_event#* } ;;
      attached*) envhop_attached=${envhop_event#* } ;;
      "left $envhop_attached") check_later ;;
      "check $envhop_attached") if has_children; then check_later; else end_program; fi ;;
      stop) end_program ;;
      ended) finish ;;
    esac
    read -r envhop_event <&3 || finish
  done
}

keep_running follow_events
