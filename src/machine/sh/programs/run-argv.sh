# Runs a program with its arguments.
#
# Arguments: PROFILE FOLDER PROGRAMS [NAME=VALUE]... -- PROGRAM [ARGUMENT]...
#   PROFILE  "profile" if a program that is not on PATH may be found through the account's profile
#   FOLDER   where to run it; empty to stay
#   PROGRAMS a folder to add to the end of PATH, or empty
# Output, status and descriptors 0, 1 and 2: the program's own.
#
# The names are long, since one that the account exports would reach the program with this script's value.
envhop_profile=$1 envhop_folder=$2 envhop_programs=$3
shift 3
. ../../../link/scripts/profile.sh

[ -z "$envhop_folder" ] || CDPATH='' cd -- "$envhop_folder" || exit
[ -z "$envhop_programs" ] || PATH=$PATH:$envhop_programs
while [ "$1" != -- ]; do
  export "${1?}"
  shift
done
shift
[ -z "$envhop_profile" ] || find_through_profile "$1"
# Where `exec` takes options, a program named like one must still be a program.
case $1 in -*) exec env -- "$@" ;; esac
exec "$@"
