# Leaves a piece of stdin for spool/with-streams.sh. Sending a piece again does no harm.
#
# Arguments: JOB NUMBER BYTES. Pieces count from 0, and "end" follows the last.
# Descriptor 0: the piece
# Output: "taken" and a NUL, or "later" and a NUL while the command has two pieces still to read
job=$1 number=$2 bytes=$3
. ../../files/size.sh

cd "$job" && [ -p input ] || exit
if [ "$number" = end ]; then
  true >in.end || exit
elif [ -s "in.$((number - 2))" ]; then
  printf 'later\000'
  exit
elif [ "$bytes" = 0 ]; then
  # It only asks whether there is room.
  printf 'taken\000'
  exit
elif [ ! -e "in.$number" ]; then
  cat >"arriving.$$" && size_of "arriving.$$" && [ "$size" = "$bytes" ] && mv "arriving.$$" "in.$number" || exit
fi
echo 1<>input
printf 'taken\000'
