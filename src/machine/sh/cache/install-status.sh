# Says how far the install of a program has come.
#
# Arguments: FOLDER OWNER FILE...
# Output: "installed"; nothing if it has not begun; or the owner of an unfinished copy, preferably OWNER, followed by
#   lines that change for as long as that owner lives.
folder=$1 owner=$2
shift 2
. ./sizes.sh

if is_whole "$folder" "$@" && (cd "$folder" && chmod u+x "$@"); then
  echo installed
  exit
fi
for part in "$folder.part.$owner" "$folder".part.*; do
  [ -d "$part" ] || continue
  echo "${part##*.}"
  cat "$part/beat" 2>/dev/null
  print_sizes "$part" "$@"
  exit
done
