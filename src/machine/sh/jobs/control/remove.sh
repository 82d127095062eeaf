# Removes the folder of a job, unless something may still print there.
#
# Arguments: JOB
# Output: none
job=$1
. ../lib/alive.sh

if [ ! -e "$job/closed" ] && is_alive "$job"; then exit; fi
rm -rf "$job"
