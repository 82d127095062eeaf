# Writes into a file, and keeps what lies before and after.
#
# Arguments: PATH OFFSET [FORMAT]...
#   OFFSET  a number of bytes, or "end"
#   FORMAT  makes printf print a piece of the data. With none, the data is read from stdin.
# Output: none
name=$1 offset=$2
shift 2
export LC_ALL=C

data() {
  # shellcheck disable=SC2059 # The data is the format.
  for format; do printf "$format"; done
}

# Opening it would make it again.
ls -Ld "$name" >/dev/null || exit
if [ "$offset" = end ]; then
  exec >>"$name"
else
  exec 1<>"$name"
  # With no input, dd only moves the position.
  if [ "$offset" != 0 ]; then
    said=$(dd bs=1 seek="$offset" conv=notrunc 2>&1 >&4 </dev/null) || {
      echo "$said" >&2
      exit 1
    }
  fi 4>&1
fi
# cat reports a full disk, which not every printf does.
if [ "$#" = 0 ]; then cat; else data "$@" | cat; fi
