# Arguments: PATH LINE BYTES REACH
#   LINE   the first line to print, from 1
#   BYTES  the most to print
#   REACH  how many megabytes of the file to count lines in
# Output: the path's kind on a line. For a file and a LINE above 1, then its first 512 bytes, padded with NUL, which
#   show its encoding. Then its bytes from that line on. dd's count of the megabytes that it read is on stderr.
file=$1 line=$2 bytes=$3 reach=$4
. ../files/classify.sh

classify "$file"
echo "$kind"
[ "$kind" = file ] || exit 0
exec <"$file"
# Loading a locale would take a fifth of the time.
if [ "$line" = 1 ]; then LC_ALL=C exec head -c "$bytes"; fi
dd bs=512 count=1 conv=sync <"$file" 2>/dev/null
LC_ALL=C dd bs=1048576 count="$reach" | tail -n "+$line" | head -c "$bytes"
