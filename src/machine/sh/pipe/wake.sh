# Source this file in a job's `pipe` folder, with SIGPIPE ignored.
#
# wake_reader [EVENT]  tells the attached reader to look again, and fails if there is none
#
# Descriptors: 5 stays open on `wake`, to outlast its removal, and 6 opens that without waiting for a reader.

wake_reader() {
  if [ -p wake ] && [ -e woken ]; then
    # shellcheck disable=SC2094 # It is a FIFO.
    exec 6<>wake 5>wake 6<&-
    read -r is_woken <woken
    [ "$is_woken" != 1 ] || [ $# != 0 ] || return 0
    echo 1 1<>woken
  fi
  echo "${1-}" >&5
}
