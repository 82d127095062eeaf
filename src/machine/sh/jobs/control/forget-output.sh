# Removes the files of output that a reader is past, except the first.
#
# Arguments: FOLDER OFFSET
# Output: none
folder=$1 offset=$2
cd "$folder" || exit

current=0
for file in out.[1-9]*; do
  start=${file#out.}
  if [ -e "$file" ] && [ "$start" -le "$offset" ] && [ "$start" -gt "$current" ]; then current=$start; fi
done
set --
for file in out.[1-9]*; do
  if [ -e "$file" ] && [ "${file#out.}" -lt "$current" ]; then set -- "$@" "$file"; fi
done
[ $# = 0 ] || rm -f "$@"
