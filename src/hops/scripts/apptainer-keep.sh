# Starts a lease's instance, runs its first process there, and ends the instance when that ends.
#
# Arguments: NAME GPUS [OPTION]...
#   GPUS    empty, `all`, a count, or `device=0,1`
#   OPTION  for `apptainer instance start`
# Output: a line `ready` once it runs, and nothing after that; or why it does not
# Descriptor 9: a lock, held while it starts. After a lost reply there may be two of this script.
name=$1 gpus=$2
shift 2
. ./apptainer-folder.sh
. ./apptainer-env.sh

# Slurm names a job's GPUs in this variable.
case $gpus in
  '' | all) echo "${CUDA_VISIBLE_DEVICES-}" ;;
  device=*) echo "${gpus#*=}" ;;
  *) echo "${CUDA_VISIBLE_DEVICES:-$(seq -s, 0 "$gpus")}" | cut -d, -f "1-$gpus" ;;
esac >"$folder/gpus"

read -r image <"$folder/image" || exit
exec 9>>"$folder/label"
flock 9 2>/dev/null
if is_running; then echo ready && exit; fi
(exec_apptainer instance start "$@" --workdir "$folder/files" --pid-file "$folder/pid" "$image" "$name") 9>&- || exit
read -r instance <"$folder/pid"
trap 'kill -KILL "$instance"; rm -f "$folder/host"' EXIT
trap exit TERM HUP
rm -f "$folder/status"
echo "$(uname -n) ${SLURM_JOB_ID-}" >"$folder/host"
exec 9>&-
trap '' PIPE
echo ready
exec >/dev/null 2>&1

# shellcheck source=/dev/null
. "$folder/command"
(exec_apptainer exec --cleanenv "instance://$name" "$@") &
first=$!
# An allocation that is itself a lease cannot see the jobs in here, and is not idle while this one runs.
while [ -n "${ENVHOP_LEASE-}" ] && kill -0 "$first"; do
  true >"/tmp/.$ENVHOP_LEASE-active"
  sleep 2
done
wait "$first"
status=$?
# A signal is no word of its own, and may come from whoever is removing the folder.
[ "$status" -ge 128 ] || echo "$status" >"$folder/status"
