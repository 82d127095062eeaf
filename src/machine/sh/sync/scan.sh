# Reports what has changed in a copy. A file's ctime tells, since no program can set that.
#
# Arguments: FOLDER NAME PROJECT ID COUNT SINCE [again]
#   FOLDER, NAME  as for locate.sh
#   PROJECT       names the marker in the copy, which reads "ID COUNT"
#   ID, COUNT     if the marker has this id and at least this count, its count grows by one, and only what has changed
#   SINCE         since this second is reported. Else all is.
#   again         a further look during one sync, which leaves the marker alone
# Descriptor 0: shell text that sets this script's arguments to find's: where to start, and what to leave out.
# Output, each part ended by a NUL:
#   the real path; the real home folder; "absent" and no more, or "present"; the marker; the second of this scan;
#   the second from which it reports; "folds" if the disk ignores letter case
#   for each changed folder that can be read: its path, the path of each entry, and an empty part. Then an empty part.
#   a record of tools.sh for each changed entry; the lines that hash the small changed files; "end"
folder=$1 name=$2 project=$3 id=$4 least=$5 since=$6 again=${7-}
. ./tools.sh
. ./locate.sh

need_programs awk find stat tar tr xargs
eval "$(cat)"
locate "$folder" "$name"
printf '%s\000' "$copy" "$(cd -P "${HOME:-/}" 2>/dev/null && pwd)"
if [ ! -e "$copy" ]; then
  printf '%s\000' absent
  exit 0
fi
cd "$copy" || exit

clock=$(date +%s) now=$clock marker='' folds=''
file=$own/$project
[ -f "$file" ] || file=.git/envhop-sync-$project
if [ -f "$file" ] && read -r found count <"$file"; then
  marker="$found $count"
  case $count in '' | *[!0-9]*) marker= ;; esac
fi
if [ -n "$marker" ] && [ "$found" = "$id" ] && [ "$count" -ge "$least" ]; then count=$((count + 1)); else since=0; fi
# The time is the disk's, which on a network is not this machine's.
if [ -n "$marker" ] && [ -z "$again" ] && write_marker "$project" "$found $count" 2>/dev/null; then
  marker="$found $count"
  now=$(stat "$stat_flag" "$stat_format" "$own/$project" | awk '{ print $3 }')
fi
[ "$since" -le "$now" ] || since=0
[ ! -e .ENVHOP-SYNC ] || folds=folds
printf '%s\000' present "$marker" "$now" "$since" "$folds"

# Most of the time would go to stat, which -cmin spares all but the latest files. BSD's rounds up to whole minutes.
minutes=$(((clock - since + 10) / 60 + 1))
[ "$since" -gt 0 ] && [ "$minutes" -gt 0 ] && find . -prune -cmin -1 >/dev/null 2>&1 || minutes=
recent=${minutes:+-cmin -$minutes}
[ "$stat_flag" = -c ] || recent=${minutes:+-cmin -$((minutes + 1))}

changed() {
  # shellcheck disable=SC2086 # It is two words or none.
  find "$@" $recent -exec stat "$stat_flag" "$stat_format" {} + 2>/dev/null |
    awk -v since="$since" '!inside { keep = $3 >= since } keep { print } { inside = !/\/\/$/ }'
}
records=$(changed "$@")
# find counts those minutes back from the moment, so a slow one may have passed over something.
if [ -n "$minutes" ] && [ $(($(date +%s) - since)) -ge $((minutes * 60)) ]; then
  recent=
  records=$(changed "$@")
fi
print_records() {
  # In mksh printf is a program, whose arguments have a limit.
  case ${KSH_VERSION-} in
    '') printf '%s\n' "$records" ;;
    *) print -r -- "$records" ;;
  esac
}

# A path's own newlines are written as "//".
folders() {
  print_records | awk '
    !inside { is_folder = $1 ~ /^4...$/; sub(/^[^.]*/, "") }
    { inside = !sub(/\/\/$/, "") }
    is_folder { printf "%s%s", $0, inside ? "//" : "\n" }'
}
list_folder() {
  folder=$1
  for pattern in '*' '.[!.]*' '..?*'; do
    # shellcheck disable=SC2086 # The pattern is to be expanded.
    for first in "$folder"/$pattern; do
      if [ -e "$first" ] || [ -L "$first" ]; then set -- "$@" "$folder"/$pattern; fi
      break
    done
  done
  printf '%s\000' "$@" ''
}
newline='
'
folders | while IFS= read -r folder; do
  while [ "${folder#*//}" != "$folder" ]; do folder=${folder%%//*}$newline${folder#*//}; done
  # What cannot be listed must not look empty.
  if [ -r "$folder" ] && [ -x "$folder" ]; then list_folder "$folder"; fi
done
printf '\000'
print_records
printf '\000'

# A few files are hashed at once, which saves a round trip. Many may well be ignored ones.
small=$(print_records | awk '
  /^8... .*\/\/$/ && $2 <= 8000000 { bytes += $2; sub(/^[^.]*/, ""); sub(/\/\/$/, ""); names[++count] = $0 }
  END { if (count <= 2000 && bytes <= 64000000) for (at = 1; at <= count; at++) print names[at] }')
if [ -n "$small" ]; then
  records=$small
  # shellcheck disable=SC2086 # It is a command with its flags.
  print_records | tr '\n' '\000' | xargs -0 $hasher 2>/dev/null
fi
printf '\000end\000'
