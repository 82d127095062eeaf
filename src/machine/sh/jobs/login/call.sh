# Runs one of the account's functions in its own shell, zsh or fish.
#
# Arguments: FUNCTION [ARGUMENT]...
# Output, status and descriptors 0, 1 and 2: the function's own. Descriptor 9 is report-call.sh's output.
. ./variables.sh

ENVHOP_LOGIN=${0%/*} ENVHOP_LOGIN_NAMES=$(list_exported)
export ENVHOP_LOGIN ENVHOP_LOGIN_NAMES
IFS='
'
set -f
# shellcheck disable=SC2046 # The file has an argument on each line.
exec $(while read -r envhop_word; do printf '%s\n' "$envhop_word"; done <"$ENVHOP_LOGIN/caller") "$@"
