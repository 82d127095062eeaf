# Lists what lies in the folders where agents keep conversations.
#
# Arguments: FOLDER SUFFIX
#   SUFFIX  "/" to enter those of the top folders that are symlinks, or empty. `find` enters no other symlink.
# Output: the regular files, an empty name, then all that is neither a file nor a folder. NUL ends each name.
#   After the last NUL, a line "BYTES MODIFIED PATH" for each transcript, with the time in seconds.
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
if stat -c %i / >/dev/null 2>&1; then flag=-c format='%s %Y %n'; else flag=-f format='%z %m %N'; fi
find "$@" -type f -name '*.jsonl' -print0 2>/dev/null | xargs -0 stat "$flag" "$format" 2>/dev/null
exit 0
