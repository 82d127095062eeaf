# Runs a program in a folder, or else in the home folder.
#
# Arguments: FOLDER PROGRAM [ARGUMENT]...; FOLDER may be empty
# Output, status and descriptors 0, 1 and 2: the program's own.
envhop_folder=$1
shift

{ { [ -n "$envhop_folder" ] && cd "$envhop_folder"; } || cd "$HOME" || cd / || :; } 2>/dev/null
exec "$@"
