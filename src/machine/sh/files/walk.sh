# Arguments: FOLDER DEPTH FOLLOW UNENTERED BYTES
#   FOLLOW     "yes" to enter links to folders, or empty
#   UNENTERED  a pattern for the folders that are listed but not entered, or empty
# Output: the first BYTES bytes of a list of names, each ended by a NUL. A folder is there twice, which tells it from a
#   file. Fails if FOLDER cannot be entered.
folder=$1 depth=$2 follow=$3 unentered=$4 bytes=$5

cd -- "$folder" || exit
if [ -n "$follow" ]; then
  # Under -L, only another program can tell a file from a link to one.
  how=-L
  set -- -exec test ! -L {} \;
else
  how=-H
  set --
fi
find "$how" . -mindepth 1 -maxdepth "$depth" \
  \( -type d -print0 -print0 -name "$unentered" -prune -o -type f "$@" -print0 \) 2>/dev/null | head -c "$bytes"
