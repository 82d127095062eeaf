# Starts an empty command in a sandbox.
#
# Arguments: BWRAP, a name or a path
# Output: on stderr, why it failed.
bwrap=$1
. ./start-sandbox.sh
start_sandbox "$bwrap"
