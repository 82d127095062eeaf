# Signals a job's process group, or all of its processes if it has none.
#
# Arguments: JOB SIGNAL, such as INT
# Output: none
job=$1 signal=$2
. ../lib/members.sh

select_jobs "$job"
[ -n "$runners" ] || exit
# shellcheck disable=SC2046,SC2086 # The lists are split into numbers.
kill "-$signal" $groups || kill "-$signal" $(list_members)
