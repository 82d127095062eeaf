# Arguments: PATH RECURSIVE FORCE, of which the last two are "yes" or empty
# Output: none.
name=$1 recursive=$2 force=$3

export LC_ALL=C
if [ ! -e "$name" ] && [ ! -L "$name" ]; then
  if [ -n "$force" ]; then exit 0; fi
  # This fails, and says why.
  exec ls -d -- "$name"
elif [ -L "$name" ] || [ ! -d "$name" ]; then
  exec rm -f -- "$name"
elif [ -n "$recursive" ]; then
  exec rm -rf -- "$name"
fi
exec rmdir -- "$name"
