# Reports on a job, with some of its output: the bytes at an offset, or the next that are still kept.
#
# Arguments: JOB OFFSET MOST_BYTES. With -1 as the last, the output is not even measured.
# Output: a line with the names of the job's files, and "running" if it is; a line with where the bytes start and how
#   many there are in all; then the bytes.
# Status: 3 if the folder is gone
job=$1 from=$2 most=$3
. ../lib/alive.sh

running=
if is_alive "$job"; then running=running; fi
cd "$job" || exit 3
set -- *
echo "$* $running"

# `first` is the offset of the file to read.
first='' total=0
set -- out.*
if [ "$most" -ge 0 ] && [ "$1" != 'out.*' ]; then
  # As in ../../files/size.sh. The oldest file may go meanwhile.
  listing=$(LS_BLOCK_SIZE=1 exec ls -Llnd "$@" 2>/dev/null)
  [ -n "$listing" ] || exit 1
  IFS='
'
  for line in $listing; do
    unset IFS
    # shellcheck disable=SC2086 # The line is split into its fields.
    set -- $line
    start=${line##*out.}
    end=$((start + $5))
    [ "$end" -le "$total" ] || total=$end
    if [ "$end" -gt "$from" ] && [ "$start" -le "${first:-$start}" ]; then first=$start; fi
  done
fi
[ "${first:-0}" -le "$from" ] || from=$first
echo "$from $total"
if [ -n "$first" ] && [ "$most" -gt 0 ]; then
  tail -c "+$((from - first + 1))" "out.$first" | head -c "$most"
fi
