# Source this file.
#
# each_base COMMAND   runs it on each folder where a spool may lie, best first
# each_spool COMMAND  runs it on each spool of this account
. ./own-folder.sh

each_base() {
  # XDG_RUNTIME_DIR goes when its user logs out, which a job must outlive.
  for base in "${TMPDIR-}" /tmp /dev/shm /var/tmp "${XDG_RUNTIME_DIR-}"; do
    case $base in /*) "$@" "${base%/}" ;; esac
  done
}

each_spool() {
  each_base each_spool_in "$1"
}

each_spool_in() {
  for spool in "$2"/envhop-jobs1-*; do
    if is_own_folder "$spool"; then "$1" "$spool"; fi
  done
}
