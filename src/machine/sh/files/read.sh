# Arguments: PATH OFFSET [LENGTH]
# Output: the path's kind on a line. Then, of a file, its bytes from OFFSET on.
name=$1 offset=$2 length=${3-}
. ./classify.sh

classify "$name"
echo "$kind"
[ "$kind" = file ] || exit 0
exec <"$name"
# dd moves the position, where BusyBox's tail would read all that it skips. Systems differ on a count of 0.
if [ "$offset" != 0 ]; then dd bs=1 skip=$((offset - 1)) count=1 >/dev/null 2>&1; fi
if [ -n "$length" ]; then exec head -c "$length"; fi
exec cat
