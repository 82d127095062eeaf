# Ends a command and all that it started, in whatever group or session, when envhop asks or dies.
#
# Arguments: ID, which the command has as ENVHOP_SCRIPT in its environment
# Descriptors: 0 is a pipe from envhop. Its first line is the pid of the command, which leads a session. A second line
#   ends the watch, and the pipe's end without one ends the command.
# Output: none
# shellcheck disable=SC2034 # members.sh reads it.
marks=ENVHOP_SCRIPT=$1
. ../jobs/lib/end.sh

read -r runners && read -r _ && exit
groups=${runners:+-$runners}
end_selected
