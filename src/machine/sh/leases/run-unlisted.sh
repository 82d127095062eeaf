# Runs a script whose text is not among its process's arguments, where `pkill -f sleep` would match it.
#
# Arguments: SCRIPT [ARGUMENT]...
# Output and status: the script's own
export envhop_limits="$1"
shift
# shellcheck disable=SC2016 # For the inner shell.
exec sh -c 'eval "$envhop_limits"' envhop-lease "$@"
