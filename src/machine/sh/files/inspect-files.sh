# Does what inspect.sh does for several regular files, with one program for them all.
#
# Arguments: BYTES PATH...
# Output: for each, the four fields of inspect.sh. Then the first BYTES bytes of each, under the headings of `head`, of
#   which the first is for /dev/null.
# Status: not 0 if any of them is no file, or cannot be read
bytes=$1
shift
. ./resolve.sh

for name do
  kind='file'
  [ -f "$name" ] && resolve "$name" && [ "$kind" = file ] || exit 1
  printf '%s\000' "$kind" "$real" "$folder" "$own"
done
LC_ALL=C exec head -c "$bytes" /dev/null "$@"
