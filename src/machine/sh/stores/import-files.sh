# Copies files into a store, and replaces only one that is the beginning of its copy. Each appears whole and with its
# time, by which `codex resume --last` sorts. Then adds the names of the threads that have none in the store.
#
# Arguments: SOURCE STORE
# Descriptors: 0 has the files' paths below SOURCE, one to a line.
# Output: the paths that were not copied, since the store has something else there, one to a line
source=$1 store=$2

index=session_index.jsonl
part=$store/../import.$$
trap 'rm -f "$part"' EXIT

if [ -L "$store/$index" ] || { [ -e "$store/$index" ] && [ ! -f "$store/$index" ]; }; then
  echo "$store/$index is no plain file; remove it first" >&2
  exit 1
fi

while IFS= read -r file; do
  [ -d "$store/${file%/*}" ] || mkdir -p "$store/${file%/*}" || exit
  cp -p "$source/$file" "$part" || exit
  [ -w "$part" ] || chmod u+w "$part" || exit
  if [ ! -e "$store/$file" ]; then
    mv -n "$part" "$store/$file" || exit
  elif head -c "$(($(wc -c <"$store/$file")))" "$part" | cmp -s - "$store/$file"; then
    mv -f "$part" "$store/$file" || exit
  else
    printf '%s\n' "$file"
  fi
done

[ -f "$source/$index" ] || exit 0
true >>"$store/$index" || exit
awk '
  { id = match($0, /"id": *"[^"]*"/) ? substr($0, RSTART, RLENGTH) : "" }
  !added { known[id]; print; next }
  id != "" && !(id in known)
' "$store/$index" added=1 "$source/$index" >"$part" || exit
mv -f "$part" "$store/$index"
