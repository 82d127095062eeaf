# Ends every process of a job.
#
# Arguments: JOB PID, the latter being its runner's if known, in case the folder was deleted
# Output: none
job=$1 runner=$2
. ../lib/end.sh
. ../lib/restore.sh
exec 2>/dev/null

if [ -n "$runner" ] && [ ! -e "$job/command" ] && is_runner "$runner" "$job"; then restore_folder "$job" "$runner"; fi
end_jobs "$job"
exit 0
