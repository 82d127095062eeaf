# Runs in the live shell. Hands a command to the spare runner.
#
# Arguments: JOB FOLDER LOGIN START LABEL DETACHED
#   FOLDER  where the command is to run
#   LOGIN   the folder of the login environment that it is to have, or empty
# Output: none. Sets `said` to "started PID", "no-folder", "stale-login" or, if the spool is full or damaged, nothing.
# Descriptors: 9 is the runner's gate.
# shellcheck disable=SC2034,SC2154 # `said` is for the link, and listen.sh sets `relay`.
new_job=$1 new_cwd=$2 new_login=$3
shift 3

if [ ! -d "$new_cwd" ] || [ ! -x "$new_cwd" ]; then
  said=no-folder
elif [ -n "$new_login" ] && ! is_login_current "$new_login"; then
  said=stale-login
elif is_own_folder "${new_job%/*}" && [ -p "$new_job/../notices" ] &&
  [ -s "$new_job/../run" ] && [ -s "$new_job/../enter" ] &&
  { kill -0 "$spare" && kill -0 "$relay"; } 2>/dev/null && write_job "$new_job" "$@"; then
  # One line starts the command, and the other tells its runner afterwards that it did.
  echo '
' >&9
  said="started $spare" spare=
fi
