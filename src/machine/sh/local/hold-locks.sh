# Holds two file locks for envhop. The kernel frees both when this shell ends, however envhop does.
# Where there is no flock, it holds none.
#
# Arguments: QUEUE SHARED. It waits for the first file, and does not wait for the second.
# Descriptors: 0 is a pipe from envhop, whose end frees the locks. 8 holds QUEUE, and 9 holds SHARED.
# Output: the line "waiting" if it has to, and then the line "held", or "taken" if another process holds SHARED
queue=$1 shared=$2

if command -v flock >/dev/null; then
  exec 8>>"$queue" 9>>"$shared"
  if ! flock -n 8; then
    echo waiting
    flock 8
  fi
  if ! flock -n 9; then
    echo taken
    exit
  fi
fi
echo held
read -r _
# The next in the queue must find SHARED free.
exec 9>&-
