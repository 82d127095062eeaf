# Sends SIGHUP to the processes whose stdout is a stream's. Those that print to a file go on.
#
# Arguments: PID, of the stream's shell
# Output: none. With no /proc it does nothing, and they find a broken pipe when they next print.
pid=$1

# All are found first, since the shell ends with its command.
set --
for output in /proc/[0-9]*/fd/1; do
  # shellcheck disable=SC3013 # Every sh has -ef.
  [ "$output" -ef "/proc/$pid/fd/1" ] || continue
  output=${output#/proc/}
  set -- "$@" "${output%%/*}"
done
[ "$#" = 0 ] || kill -HUP "$@"
