# Starts a program that outlives this script, and waits until it prints a line `ready` or ends.
#
# Arguments: PROGRAM [ARGUMENT]...
# Output: its stdout and stderr until then
{ setsid "$@" </dev/null 2>&1 & } | sed '/^ready$/q'
