# Runs in the live shell. Starts a runner ahead of its command, and sets `spare` to its number.
#
# Arguments: JOB [FOLDER_TO_REMOVE]..., where make-folders.sh has made JOB
# Output: none. A failure shows when the job starts.
# Descriptors: the live shell keeps 9, the gate. The runner gets the gate as 0, the command's input as 4 (a pipe that
#   nobody holds drops what is written to it), and the pipe for notices as 5.
# shellcheck disable=SC2154 # set-up.sh and listen.sh set `job_control`, `relay` and `notices`.
spare_job=$1
shift

# Forgets the children that have ended.
jobs >/dev/null
spare=
has_pipes() {
  # A failed `exec` would end the shell, so `true` tries the gate first.
  is_own_folder "${1%/*}" && [ -p "$1/gate" ] && [ -p "$1/input" ] && [ -p "$1/idle" ] && true 9<>"$1/gate"
}

if [ -n "$relay" ] && [ -p "$notices" ] && has_pipes "$spare_job" 2>/dev/null; then
  exec 9<>"$spare_job/gate"
  [ -z "$job_control" ] || set -m
  {
    (
      # With redirections in place of `exec`, mksh would hand the runner copies of the link's descriptors.
      exec <&7 >/dev/null 2>&1 4<&6 6<&- 7<&- 8>&- 9>&-
      launch sh "${spare_job%/*}/run" "$spare_job"
    ) &
    spare=$!
  } 7<"$spare_job/gate" 6<>"$spare_job/input" 5<"$notices"
  [ -z "$job_control" ] || set +m
  true 2>/dev/null >"$spare_job/pid.$spare"
fi
[ $# = 0 ] || rm -rf "$@"
