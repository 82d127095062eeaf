# Runs a command that is not a job with the login environment. If that is gone, or hidden by a sandbox, the command
# runs as it was first asked for.
#
# Arguments: SHELL FLAGS SPOOL LOGIN ..., where all from SPOOL on are for ../spool/enter.sh
#   SHELL, FLAGS  how to run the last argument without it, such as /bin/bash -lc; empty if that is no shell command
# Output, status and descriptors 0, 1 and 2: the command's own.
envhop_shell=$1 envhop_flags=$2
shift 2

if [ -r "$1/enter" ] && { [ -z "$2" ] || { [ -r "$2/variables" ] && [ -r "$2/definitions" ]; }; }; then
  # shellcheck source=/dev/null
  . "$1/enter"
fi
while [ "$1" != -- ]; do shift; done
shift
[ -n "$envhop_shell" ] || exec "$@"
shift $(($# - 1))
exec "$envhop_shell" "$envhop_flags" "$1"
