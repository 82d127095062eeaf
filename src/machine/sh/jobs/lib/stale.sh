# Source this file.
#
# is_stale SPOOL         nothing runs in it, and nothing has changed for a day; or for two weeks, if it has a detached job
# remove_if_stale SPOOL
. ./alive.sh

is_stale() {
  days=1
  for job in "$1"/*/ready; do
    if is_alive "${job%/*}"; then return 1; fi
    [ ! -e "${job%/*}/detached" ] || days=14
  done
  [ -z "$(find "$1" -mtime "-$days" || echo unknown)" ]
}

remove_if_stale() {
  if is_stale "$1"; then rm -rf "$1"; fi
}
