# Arguments: PATH BYTES
# Output: the kind, the real path, the nearest folder and the name's own path, each ended by a NUL. Then, of a file, its
#   first BYTES bytes.
name=$1 bytes=$2
. ./classify.sh
. ./resolve.sh

classify "$name"
resolve "$name" || exit
printf '%s\000' "$kind" "$real" "$folder" "$own"
if [ "$kind" = file ] && [ "$bytes" != 0 ]; then
  exec head -c "$bytes" <"$name"
fi
