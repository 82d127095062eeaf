# Starts a copy, or takes one over. Renaming its folder takes it over, so there is no lock that could go stale.
#
# Arguments: PART ABANDONED FILE...
#   PART      the folder of this installer's unfinished copy
#   ABANDONED the folder of the copy to take over, or empty
# Output: how many bytes of each file are there already, one number a line.
part=$1 abandoned=$2
shift 2
. ./sizes.sh
umask 077

if [ -n "$abandoned" ] && [ "$abandoned" != "$part" ]; then
  mv "$abandoned" "$part" || exit
fi
for file; do
  destination=$part/$file
  mkdir -p "${destination%/*}" || exit
  [ -f "$destination" ] || continue
  # A writer left by a broken link may still hold the file open, which would let it append and forbid running it.
  { cp "$destination" "$destination.new" && mv "$destination.new" "$destination"; } 2>/dev/null
  rm -f "$destination.new"
done
print_sizes "$part" "$@"
