# A terminal takes only an argv, which `ps` shows to everyone. So a command with variables waits in a private file,
# in memory where that is possible, which removes itself when it is run.
#
# Arguments: COMMAND, as shell text
# Output: the file's path
command=$1

umask 077
if [ -w /dev/shm ]; then folder=/dev/shm; else folder=$HOME; fi
# shellcheck disable=SC2016 # $0 is for the shell that runs the file.
file=$(mktemp "$folder/envhop-XXXXXX") && printf 'rm -f "$0"\n%s\n' "$command" >"$file" && printf %s "$file"
