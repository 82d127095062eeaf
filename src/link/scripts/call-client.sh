# Runs the client of a hop, on the side from which that hop is taken.
#
# Arguments: CLIENT PROGRAM [ARGUMENT]...
#   CLIENT  the program to look for through the account's profile if it is not on PATH; empty where there is no account
# Output, status and descriptors 0, 1 and 2: the program's own.
envhop_client=$1
shift
. ./profile.sh

[ -z "$envhop_client" ] || find_through_profile "$envhop_client"
exec "$@"
