# Connects this stream to a piped job, in place of any earlier attachment.
#
# Arguments: FOLDER NAME OFFSET MARK [NEEDED]...
#   NAME    a new name for this attachment
#   OFFSET  how much of the output has been received before
#   MARK    a character that the input never holds
#   NEEDED  files that the program needs
# Input: for the program's stdin, in ASCII.
# Output: the program's stdout from OFFSET on. On stderr, lines that say how many bytes of input have gone in:
#   "written COUNT"  comes first. Input must go on from there
#   "missing COUNT"  comes at most once, if input arrives when the folder or a needed file is gone. All input is then
#                    dropped up to MARK, so that the sender can take some back
# Status: 0 if the output has ended, 3 if the folder is gone, 4 if the disk is full. Else attach again.
# Descriptors: 3 is stderr, 4 is the output file that is being read, 5 is `wake`, 6 is this script's input,
#   7 is `stdin`, 8 is `control`, and 9 opens `stdin` without waiting for a reader.
folder=$1 name=$2 offset=$3 mark=$4
shift 4
. ../jobs/lib/print-text.sh
export LC_ALL=C
trap '' HUP PIPE
exec 3>&2 2>/dev/null

is_current() {
  read -r current <attached || return 0
  [ "$current" = "$name" ]
}

record_written() {
  [ ! -e written ] || echo "$1" 1<>written
}

all_exist() {
  for needed; do
    [ -e "$needed" ] || return
  done
}

announce_leaving() {
  echo "left $name" >&8
  echo left >&5
}

# An older attachment may still be alive behind a broken link. Each announces itself before it looks at the other's
# file, so the count that a new one reports is final.
copy_input() {
  trap announce_leaving EXIT
  tries=0
  while read -r count <written && [ "$count" = busy ] && [ ! -e ended ] && [ "$tries" -lt 300 ]; do
    tries=$((tries + 1))
    sleep 0.1 || sleep 1
  done
  echo "written $count" >&3
  # The stream would not end while this half holds its stderr.
  exec 3>&-

  state=checking
  while chunk=$(dd bs=65536 count=1 <&6 && echo .) && chunk=${chunk%.} && [ -n "$chunk" ] && is_current; do
    if [ "$state" = checking ] && ! all_exist attached "$@"; then
      state=dropping
      echo "missing $count" >&5
    fi
    if [ "$state" = dropping ]; then
      case $chunk in
        *"$mark"*) state=reported chunk=${chunk#*"$mark"} ;;
        *) continue ;;
      esac
    fi
    record_written busy
    if is_current; then
      envhop_print "$chunk" >&7 || echo ended >&5
      count=$((count + ${#chunk}))
    fi
    record_written "$count"
  done
  exit
}

copy_output() {
  start=0
  for file in out.*; do
    if [ "${file#out.}" -le "$offset" ] && [ "${file#out.}" -gt "$start" ]; then
      start=${file#out.}
    fi
  done
  [ -e "out.$start" ] || exit 3
  exec 4<"out.$start"
  dd bs=1 skip=$((offset - start)) count=0 <&4 || exit 1

  event=
  while :; do
    # States are read first: the output is then at least as new as they are.
    [ ! -e woken ] || echo 0 1<>woken
    [ ! -e ended ] || event=ended
    [ ! -e full ] || event=full
    set -- "to.$start".*
    cat <&4 || exit 1
    if [ -e "$1" ]; then
      start=${1##*.}
      exec 4<"out.$start"
      continue
    fi
    case $event in
      ended) exit 0 ;;
      full) exit 4 ;;
    esac
    read -r event <&5 || exit 1
    case $event in
      left) exit 1 ;;
      missing*) echo "$event" >&3 ;;
    esac
  done
}

cd "$folder" && all_exist attached written woken stdin control || exit 3
# A FIFO of its own, so that no older reader takes its wake-ups.
mkfifo "wake.$name" || exit 1
# shellcheck disable=SC2094 # These are FIFOs.
exec 5<>"wake.$name" 6<&0 9<>stdin 7>stdin 9<&- 8<>control
mv -f "wake.$name" wake || exit 1
echo "$name" 1<>attached
echo "attached $name" >&8

(copy_input "$@") >/dev/null &
copy_output
