# Arguments: FOLDER
# Descriptor 0: the paths of files below it, each ended by a NUL
# Output: a line for each, with its SHA-1 and its path; then a NUL and "end"
folder=$1
. ./tools.sh

cd "$folder" || exit
# shellcheck disable=SC2086 # It is a command with its flags.
xargs -0 $hasher 2>/dev/null
printf '\000end'
