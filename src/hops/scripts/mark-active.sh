# Tells a lease's first process that the lease is in use. machine/sh/leases/enforce-limits.sh takes the mark away.
#
# Arguments: NAME [PROGRAM [ARGUMENT]...]
# Output, status and descriptors 0, 1 and 2: the program's own, if there is one.
envhop_mark=.$1-active
shift

{ true >"/tmp/$envhop_mark" || true >"/dev/shm/$envhop_mark"; } 2>/dev/null
[ $# = 0 ] || exec "$@"
