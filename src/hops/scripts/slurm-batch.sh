# The batch script of a lease. Slurm ends a step's processes with the step, and each stream is a step. So this starts
# what the streams ask for (see slurm-relay.sh), and a job that one of them leaves lasts as long as the allocation.
#
# Arguments: NAME PROGRAM [ARGUMENT]...; the allocation ends when that program does
# Output: none
# Status: the program's own
# Descriptor 3: the pipe of requests. A line is `run FOLDER`, or `exit STATUS`.
name=$1 folder=/tmp/$1
shift

# Not every cluster tracks a process whose parent has gone.
clean_up() {
  grep -lsa "ENVHOP_LEASE=$name" /proc/[0-9]*/environ | while IFS=/ read -r _ _ pid _; do kill -KILL "$pid"; done
  rm -rf "$folder" "/tmp/.$name-active"
} 2>/dev/null

# The status is in place before the output ends.
run_request() {
  {
    ENVHOP_LEASE=$name sh "$1/command"
    echo "$?" >"$1/status"
  } <"$1/in" >"$1/out" 2>"$1/err"
}

mkdir -m 700 "$folder" && mkfifo "$folder/new" || exit
trap clean_up EXIT
trap 'exit 0' TERM
exec 3<>"$folder/new"
mv "$folder/new" "$folder/requests"
set -m
{
  ENVHOP_LEASE=$name "$@" 3>&-
  echo "exit $?" >&3
} &
while read -r verb value <&3; do
  [ "$verb" = run ] || exit "$value"
  run_request "$value" 3>&- &
done
