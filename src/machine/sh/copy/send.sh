# The source of a copy.
#
# Arguments: BASE PATH, which may start with ~, or be relative to BASE
# Output: one report ended by a NUL, and then the file's bytes or the folder's archive. The report is
#   "file SIZE MODE BLOCKS", "folder REAL-PATH", "repository REAL-PATH" for a folder with a .git, or
#   "error CODE SENTENCE".
# Descriptors: 2 has tar's remarks.
base=$1 place=$2
. ./locate.sh

[ -e "$place" ] || fail not-found "there is no $place"
[ -r "$place" ] || fail no-permission "this account may not read $place"
if [ -f "$place" ]; then
  about=$(stat -Lc '%s %a %b' "$place" 2>/dev/null || stat -Lf '%z %Lp %b' "$place") || exit
  printf 'file %s\000' "$about"
  exec cat "$place"
fi
[ -d "$place" ] || fail wrong-kind "$place is a device, a pipe or a socket"

need_tar
cd -P "$place" || exit
if [ -d .git ]; then printf 'repository %s\000' "$PWD"; else printf 'folder %s\000' "$PWD"; fi
case $tar_kind in
  gnu) exec tar -cf - --format=gnu --sparse --quoting-style=literal . ;;
  # Apple's would add entries for extended attributes.
  bsd) COPYFILE_DISABLE=1 exec tar -cf - --format gnutar . ;;
esac
exec tar -cf - .
