# Tells an allocation's own jobs from those that the account has elsewhere on its node.
#
# Arguments: NAME JOB..., the lease's name and the folders of jobs
# Output: none
# Status: 0 if one of those jobs runs in that lease, and else 1
name=$1
shift
. ../jobs/lib/alive.sh

for job in "$@"; do
  if is_alive "$job" && grep -qsa "ENVHOP_LEASE=$name" "/proc/$pid/environ"; then exit 0; fi
done
exit 1
