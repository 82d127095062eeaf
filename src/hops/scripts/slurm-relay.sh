# Runs in a step of a lease. It has the batch script (slurm-batch.sh) run a command, and carries its streams.
#
# Arguments: NAME COMMAND, the second as shell text
# Output, status and descriptors 0, 1 and 2: the command's own.
# Descriptor 3: stdin, which the shell would take away from a process in the background
folder=/tmp/$1 command=$2

# A job counts as running before its script has started.
tries=0
# shellcheck disable=SC3067 # Every sh in use has -O.
until [ -O "$folder" ] && [ ! -L "$folder" ] && [ -p "$folder/requests" ]; do
  tries=$((tries + 1))
  [ "$tries" -le 600 ] || { echo "envhop: the batch script does not answer" >&2 && exit 1; }
  sleep 0.1
done

call=$(mktemp -d "$folder/call.XXXXXX") && mkfifo "$call/in" "$call/out" "$call/err" || exit
printf 'exec %s\n' "$command" >"$call/command" || exit
echo "run $call" >"$folder/requests"
exec 3<&0
cat <&3 >"$call/in" 2>/dev/null &
input=$!
cat "$call/err" >&2 &
cat "$call/out"
wait $!
{
  kill "$input"
  read -r status <"$call/status"
  rm -rf "$call"
} 2>/dev/null
exit "${status:-137}"
