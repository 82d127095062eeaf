# Ends a command and all that it started, in whatever group or session, when envhop asks or dies.
#
# Arguments: PID ID, where the command leads a session, and has ENVHOP_SCRIPT=ID in its environment
# Descriptors: 0 is a pipe from envhop. A line on it ends the watch, and its end without one ends the command.
# Output: none
# shellcheck disable=SC2034 # members.sh reads them.
runners=$1 groups=-$1 marks=ENVHOP_SCRIPT=$2
. ../jobs/lib/end.sh

read -r _ || end_selected
