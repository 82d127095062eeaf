# Marks a job as detached. Its output no longer waits for a reader.
#
# Arguments: JOB
# Output: none. Fails if the folder is gone.
job=$1
true >"$job/detached" || exit
[ ! -e "$job/reader" ] || rm -f "$job/reader" "$job/stderr/reader"
