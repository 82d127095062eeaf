# Arguments: JOB
# Output: none. Fails if the folder is gone.
job=$1
true >"$job/detached"
