# Source this file.
#
# is_stale SPOOL         nothing runs in it, and nothing has changed for a day
# remove_if_stale SPOOL
. ./alive.sh

is_stale() {
  for job in "$1"/*/ready; do
    if is_alive "${job%/*}"; then return 1; fi
  done
  [ -z "$(find "$1" -mtime -1 || echo unknown)" ]
}

remove_if_stale() {
  if is_stale "$1"; then rm -rf "$1"; fi
}
