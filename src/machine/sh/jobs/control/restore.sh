# Makes a job's folder again if it was deleted and the job still runs.
#
# Arguments: JOB PID LABEL DETACHED
# Output: none
job=$1 runner=$2 label=$3 detached=$4
. ../lib/alive.sh
. ../lib/restore.sh

is_runner "$runner" "$job" && restore_folder "$job" "$runner" "$label" || exit
[ -z "$detached" ] || true >"$job/detached"
