# Runs `mv` or `ln`, which would put the new name inside a folder that is in its place.
#
# Arguments: PROGRAM FLAG OLD NEW
# Output: none
program=$1 flag=$2 old=$3 new=$4
export LC_ALL=C

if [ -d "$new" ]; then
  echo 'File exists' >&2
  exit 1
fi
"$program" "$flag" -- "$old" "$new"
