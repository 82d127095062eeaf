# Leaves a command in a folder that has no runner, for on-terminal.sh to start.
#
# Arguments: as for start.sh
# Output: on stderr "started", "no-folder", "stale-login" or, if the spool is full or damaged, nothing
job=$1 cwd=$2 login=$3
shift 3
. ../lib/login-is-current.sh
. ../lib/own-folder.sh
. ../lib/write-job.sh

if [ ! -d "$cwd" ] || [ ! -x "$cwd" ]; then
  echo no-folder
elif [ -n "$login" ] && ! is_login_current "$login"; then
  echo stale-login
elif is_own_folder "${job%/*}" && [ -s "${job%/*}/enter" ] && mkdir "$job" 2>/dev/null && write_job "$job" "$@"; then
  echo started
fi >&2
