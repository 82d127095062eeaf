# Lists what lies in the folders where agents keep conversations.
#
# Arguments: FOLDER SUFFIX
#   SUFFIX  "/" to enter those of the top folders that are symlinks, or empty. `find` enters no other symlink.
# Output: the regular files, an empty name, then all that is neither a file nor a folder. NUL ends each name.
#   What could not be read is on stderr, and is no failure.
folder=$1 suffix=$2

cd "$folder" || exit
set --
for entry in sessions archived_sessions projects; do
  if [ -e "$entry" ] || [ -L "$entry" ]; then
    set -- "$@" "$entry$suffix"
  fi
done
[ $# != 0 ] || exit 0
find "$@" -type f -print0
printf '\000'
find "$@" ! -type f ! -type d -print0 2>/dev/null
exit 0
