# Succeeds once a job's `dd` sleeps, which it does only on an empty pipe. Without /proc, time has to do.
#
# Arguments: JOB
# Output: none
job=$1
. ../lib/alive.sh

is_alive "$job" || exit
[ -d /proc/self ] || exec sleep 0.1
grep -qsE "\(dd\) S [0-9]+ $pid " /proc/[0-9]*/stat
