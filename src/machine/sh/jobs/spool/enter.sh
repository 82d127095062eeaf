# Gives a command its environment and its folder, and becomes that command. A job's `start` sources it.
#
# Arguments: SPOOL LOGIN DEFINE FOLDER INPUT MARK KEEP UNSET PROGRAMS [NAME=VALUE]... -- PROGRAM [ARGUMENT]...
#   LOGIN   the folder of a captured login environment, or empty
#   DEFINE  "yes" if PROGRAM is a bash that is to have the login's functions and aliases too
#   FOLDER  where to run it; empty to stay
#   INPUT   a pipe for its stdin, or empty
#   MARK    SPOOL_NAME/JOB_ID, with /detached for a detached job or /PART for one of a job's commands; or empty
#   KEEP    names of inherited variables that the login must not change
#   UNSET   names of variables to take away
#   PROGRAMS  folders to add to the end of PATH, or empty
# Output, status and descriptors 0, 1 and 2: the program's own.
#
# The names are long, since one that the account exports would reach the program with this script's value.
envhop_spool=$1 envhop_login=$2 envhop_define=$3 envhop_folder=$4 envhop_input=$5 envhop_mark=$6
envhop_keep=$7 envhop_unset=$8 envhop_programs=$9
shift 9

[ -z "$envhop_input" ] || exec <>"$envhop_input"
# Each new link points this at its own agent.
[ ! -L "$envhop_spool/agent" ] || export SSH_AUTH_SOCK="$envhop_spool/agent"
for envhop_name in $envhop_keep; do eval "envhop_kept_$envhop_name=\${$envhop_name-}"; done
# shellcheck source=/dev/null
[ -z "$envhop_login" ] || . "$envhop_login/variables" 2>/dev/null
# shellcheck disable=SC2086 # The list is split into names.
[ -z "$envhop_unset" ] || command unset $envhop_unset 2>/dev/null
while [ "$1" != -- ]; do
  export "${1?}"
  shift
done
shift
for envhop_name in $envhop_keep; do eval "export $envhop_name=\"\$envhop_kept_$envhop_name\""; done
[ -z "$envhop_programs" ] || export PATH="$PATH:$envhop_programs"

# The last part is the job's session, by which a closing conversation knows what to hang up on.
case $envhop_mark in
  '') ;;
  */detached) export ENVHOP_JOB="$envhop_mark/" ;;
  *) export ENVHOP_JOB="$envhop_mark/$$/" ;;
esac
if [ -n "$envhop_define" ]; then
  # bash expands BASH_ENV, so the path itself stays out of it. The file puts these variables back.
  # shellcheck disable=SC2016 # For bash to expand.
  export ENVHOP_BASH_ENV="${BASH_ENV-}" ENVHOP_DEFINITIONS="$envhop_login/definitions" BASH_ENV='$ENVHOP_DEFINITIONS'
fi
[ -z "$envhop_folder" ] || cd "$envhop_folder" || exit
# A PATH that the caller gave need not lead to the shell that runs the command.
case $1 in
  bash | sh)
    if ! command -v "$1" >/dev/null && envhop_shell=$(command -pv "$1"); then
      shift
      exec "$envhop_shell" "$@"
    fi
    ;;
esac
exec "$@"
