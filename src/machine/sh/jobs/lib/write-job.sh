# write_job JOB START LABEL DETACHED
# Puts a command in a job's folder. Source this file.
. ./print-text.sh

write_job() {
  envhop_print "$2
" >"$1/start" || return
  [ -z "$4" ] || true >"$1/detached" || return
  # Whoever makes `command` first decides whether the job runs: see cancel-if-not-started.sh.
  set -C
  printf %s "$3" >"$1/command"
  written=$?
  set +C
  return "$written"
} 2>/dev/null
