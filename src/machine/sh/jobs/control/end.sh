# Ends every process of a job.
#
# Arguments: JOB PID PART
#   PID   its runner's if known, in case the folder was deleted
#   PART  empty, or the one to end among the commands that the job runs
# Output: none
job=$1 runner=$2 part=$3
. ../lib/end.sh
. ../lib/restore.sh
exec 2>/dev/null

if [ -n "$runner" ] && [ ! -e "$job/command" ] && is_runner "$runner" "$job"; then restore_folder "$job" "$runner"; fi
if [ -n "$part" ]; then
  select_part "$job" "$part"
  end_selected
else
  end_jobs "$job"
fi
exit 0
