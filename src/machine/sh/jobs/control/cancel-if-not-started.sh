# A start whose request was cut off may yet arrive. Whoever makes `command` first decides whether it runs.
#
# Arguments: JOB
# Output: none. Succeeds if the job will never run.
job=$1

set -C
true >"$job/command"
