# Arguments: PATH RECURSIVE FORCE, of which the last two are "yes" or empty
# Output: none.
path=$1 recursive=$2 force=$3

export LC_ALL=C
if [ ! -e "$path" ] && [ ! -L "$path" ]; then
  if [ -n "$force" ]; then exit 0; fi
  # This fails, and says why.
  exec ls -d -- "$path"
elif [ -L "$path" ] || [ ! -d "$path" ]; then
  exec rm -f -- "$path"
elif [ -n "$recursive" ]; then
  exec rm -rf -- "$path"
fi
exec rmdir -- "$path"
