# Copies stdin into the files `out.START`, and wakes their reader. Runs in the job's `pipe` folder.
# If that folder is removed, a reader that is attached goes on through the descriptors that both hold.
#
# Arguments: none
# Output: none.
# Descriptors: 4 is the newest `out.START`, 5 is `wake`, and 6 opens that without waiting for a reader.
. ./restart.sh
. ./wake.sh
trap '' HUP PIPE TERM
export LC_ALL=C envhop_start="${envhop_start:-0}"

file_bytes=1048576
# With this many unread files the program's output waits, so that none is lost.
most_files=16

# The program goes on, with nobody to read its output.
discard_the_rest() {
  if [ -e attached ]; then
    true >full
    true >ended
  fi
  wake_reader full
  exec cat >/dev/null
}

start_next_file_if_due() {
  # shellcheck disable=SC2046 # The fifth word is the size.
  set -- $(LS_BLOCK_SIZE=1 ls -lnd "out.$envhop_start")
  [ "${5:-0}" -ge "$file_bytes" ] || return 0
  next=$((envhop_start + $5))
  { true >"out.$next" && true >"to.$envhop_start.$next"; } || discard_the_rest
  envhop_start=$next
  exec 4>>"out.$next"
  wake_reader
  while set -- to.* && [ $# -ge "$most_files" ]; do
    if [ -e ../detached ]; then remove_oldest "$@"; else sleep 0.1 || sleep 1; fi
  done
}

# remove_oldest MARKER...
# No reader comes back to a detached job, so its output must not wait for one.
remove_oldest() {
  oldest=$1
  for marker; do
    [ "${marker##*.}" -ge "${oldest##*.}" ] || oldest=$marker
  done
  marker=${oldest#to.}
  rm -f "$oldest" "out.${marker%.*}"
}

store_output() {
  [ -w "out.$envhop_start" ] || discard_the_rest
  exec 4>>"out.$envhop_start"
  reads=0
  # dd is the one portable reader that writes at once and reads nothing ahead. With no report, it never started.
  while report=$(exec dd bs=65536 count=1 2>&1 >&4) || [ -z "$report" ]; do
    case $report in
      0+0*)
        [ ! -e attached ] || true >ended
        wake_reader ended
        finish
        ;;
    esac
    wake_reader || [ -e attached ] || discard_the_rest
    reads=$((reads + 1))
    [ $((reads % 16)) != 0 ] || start_next_file_if_due
  done
  discard_the_rest
}

keep_running store_output
