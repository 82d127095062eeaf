# A lease's first process. It ends at a limit, and the lease with it, whether or not any envhop is still there.
#
# Arguments: NAME TTL IDLE OWN
#   TTL, IDLE  in seconds
#   OWN        empty if /tmp and the processes are the host's. Its jobs are then those with ENVHOP_LEASE=NAME
# Output: none
# Status: 91 at the ttl, 92 at the idle limit, 93 if the image lacks a program that this needs, 0 on TERM
# shellcheck disable=SC2317 # each_base calls these functions by name.
name=$1 ttl=$2 idle=$3 own=$4
. ../jobs/lib/alive.sh
. ../jobs/lib/each-spool.sh
exec 2>/dev/null

# Three heartbeats of a link.
least_idle=15
# Started again after its ttl, it is only there to be pulled from.
late_idle=30 late_ttl=3600

trap 'exit 0' TERM INT HUP
for program in date rm sleep; do command -v "$program" >/dev/null || exit 93; done

# The deadline is on the lease's disk, so that starting it again adds no time.
find_deadline() {
  for folder in /var/tmp /tmp; do
    read -r deadline <"$folder/.$name-deadline"
    case $deadline in '' | *[!0-9]*) ;; *) return ;; esac
  done
  deadline=$((now + ttl))
  echo "$deadline" >"/var/tmp/.$name-deadline" || echo "$deadline" >"/tmp/.$name-deadline"
}

take_mark() {
  for mark in "/tmp/.$name-active" "/dev/shm/.$name-active"; do
    if [ -e "$mark" ] && rm -f "$mark"; then is_active=yes; fi
  done
}

# look_for_jobs FOLDER
look_for_jobs() {
  for command in "$1"/envhop-jobs1-*/*/command; do
    job=${command%/*}
    if [ -e "$command" ] && is_working; then is_active=yes; fi
  done
}

# Codex's exec-server is a job too, but works only while it runs a command.
is_working() {
  set -- "$job"/exit.*
  [ ! -e "$1" ] && is_alive "$job" || return
  [ -n "$own" ] || grep -qsa "ENVHOP_LEASE=$name" "/proc/$pid/environ" || return
  [ ! -d "$job/pipe" ] || grep -qs ") [^Z] $(cat "$job/pipe/pid") " /proc/[0-9]*/stat
}

now=$(date +%s) deadline=''
if [ -n "$own" ]; then find_deadline; else deadline=$((now + ttl)); fi
[ "$idle" -ge "$least_idle" ] || idle=$least_idle
is_late=''
if [ "$now" -ge "$deadline" ]; then is_late=yes deadline=$((now + late_ttl)) idle=$late_idle; fi

# Idle time is counted in pauses, which stand still while a laptop that runs the engine sleeps.
idle_for=0
while [ "$now" -lt "$deadline" ]; do
  pause=$((deadline - now < 5 ? deadline - now : 5))
  # `wait` lets the trap run at once, and reaps what commands have left behind.
  sleep "$pause" &
  wait $!
  if clock=$(date +%s); then now=$clock; else now=$((now + pause)); fi
  is_active=''
  take_mark
  [ -n "$is_active$is_late" ] || each_base look_for_jobs
  if [ -n "$is_active" ]; then idle_for=0; else idle_for=$((idle_for + pause)); fi
  [ "$idle_for" -lt "$idle" ] || break
done
[ -n "$is_late" ] || [ "$now" -ge "$deadline" ] || exit 92
exit 91
