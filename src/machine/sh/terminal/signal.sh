# Arguments: SIGNAL PID, such as HUP 4711
# Output: none. Fails if the process is gone.
signal=$1 pid=$2

kill "-$signal" "$pid"
