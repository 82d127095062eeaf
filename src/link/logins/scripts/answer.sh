# Passes an answer on to askpass.sh.
#
# Arguments: PIPE
# Output: none. Descriptor 0: the answer as one line, or nothing if there is none.
pipe=$1
[ -p "$pipe" ] && cat >"$pipe"
