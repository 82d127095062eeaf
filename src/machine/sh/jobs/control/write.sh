# Writes to a job's input.
#
# Arguments: JOB FORMAT, with which printf prints the bytes
# Output: none
# Status: 3 if the pipe is gone
job=$1 format=$2

[ -p "$job/input" ] || exit 3
# shellcheck disable=SC2059 # The format is the data.
printf "$format" 1<>"$job/input"
