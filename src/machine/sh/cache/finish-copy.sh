# Puts a checked copy in its place, by one rename.
#
# Arguments: PART FOLDER FILE...
# Output: none. Succeeds if FOLDER then holds the program.
part=$1 folder=$2
shift 2
. ./sizes.sh

(cd "$part" && rm -f beat && chmod 700 "$@") || exit
print_sizes "$part" "$@" >"$part/sizes" || exit
if ! is_whole "$folder" "$@"; then
  [ ! -e "$folder" ] || rm -rf "$folder"
  mv "$part" "$folder"
fi
# If another installer finished first, this copy is still in its old place, or `mv` has put it inside the other.
rm -rf "$part" "${folder:?}/${part##*/}"
is_whole "$folder" "$@"
