# Arguments: PATH RECURSIVE PRIVATE, of which the last two are "yes" or empty
# Output: none.
name=$1 recursive=$2 private=$3

if [ -n "$private" ]; then umask 077; fi
export LC_ALL=C
exec mkdir ${recursive:+-p} -- "$name"
