# Ends a process, or a process group, when envhop dies, even of SIGKILL.
#
# Arguments: ID SECONDS, where a group's ID is negative, and SECONDS lie between SIGTERM and SIGKILL
# Descriptors: 0 is a pipe from envhop. A line on it ends the watch, and its end without one ends what is watched.
# Output: none
id=$1 seconds=$2

read -r _ && exit
kill -TERM "$id" || exit
while [ "$seconds" -gt 0 ]; do
  sleep 1
  kill -0 "$id" || exit
  seconds=$((seconds - 1))
done
kill -KILL "$id"
