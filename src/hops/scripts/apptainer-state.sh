# Says what has become of a lease.
#
# Arguments: NAME LABEL
# Output: nothing if it is gone; else `running`, `elsewhere HOST`, or `stopped` and perhaps its first process's status
name=$1 label=$2
. ./apptainer-folder.sh

if ! is_labelled "$label"; then
  exit 0
elif is_running; then
  echo running
elif runs_elsewhere; then
  echo "elsewhere $host"
else
  echo "stopped $(cat "$folder/status" 2>/dev/null)"
fi
