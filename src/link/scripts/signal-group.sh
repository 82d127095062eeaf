# Signals the process group of a stream's shell.
#
# Arguments: SIGNAL PID, such as TERM 4711
# Output: none. Fails if the process is gone.
signal=$1 pid=$2

# Field five of a process's stat line is its group. macOS has no /proc.
if [ -d /proc/self ]; then
  read -r _ _ _ _ group _ <"/proc/$pid/stat"
else
  group=$(ps -o pgid= -p "$pid")
fi
[ "$((group))" -gt 1 ] && kill "-$signal" "-$((group))"
