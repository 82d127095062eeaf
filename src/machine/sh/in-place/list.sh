# Arguments: FOLDER [MOST_BYTES]
# Output: a record for each entry, as tools.sh describes, whose name starts with "./". An entry that goes meanwhile
# is only named on stderr.
folder=$1 most_bytes=${2-}
. ./tools.sh

list() {
  find . ! -name . -prune -exec stat "$stat_flag" "$stat_format" {} +
}

# Not every shell says why `cd` failed.
stat "$folder/." >/dev/null && cd "$folder" || exit
if [ -n "$most_bytes" ]; then list | head -c "$most_bytes"; else list; fi
