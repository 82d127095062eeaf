# Changes what is given of a file, and leaves what is empty.
#
# Arguments: PATH SIZE OWNER MODE ACCESSED MODIFIED
#   OWNER  UID:GID
#   MODE   in octal
#   ACCESSED, MODIFIED  in UTC, as `touch -t` takes them
# Output: none
name=$1 wanted=$2 owner=$3 mode=$4 accessed=$5 modified=$6
export LC_ALL=C TZ=UTC0
. ../files/size.sh

ls -Ld "$name" >/dev/null || exit
if [ -n "$wanted" ] && [ -f "$name" ] && size_of "$name" && [ "$size" != "$wanted" ]; then
  said=$(dd if=/dev/null of="$name" bs=1 seek="$wanted" 2>&1) || {
    echo "$said" >&2
    exit 1
  }
fi
[ -z "$owner" ] || chown "$owner" "$name" || exit
[ -z "$mode" ] || chmod "$mode" "$name" || exit
[ -z "$accessed" ] || touch -c -a -t "$accessed" "$name" || exit
[ -z "$modified" ] || touch -c -m -t "$modified" "$name"
