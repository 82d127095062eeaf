# Arguments: JOB
# Output: none. Succeeds if the job is detached.
job=$1
[ -e "$job/detached" ]
