# Starts an empty command in a sandbox, with the bwrap that comes on stdin. Nothing of it stays.
#
# Arguments: FOLDER, in which programs can be written and run
# Output: on stderr, why it failed. The status is 99 if the program could not be written.
folder=$1
. ./start-sandbox.sh
umask 077

bwrap=$folder/bwrap.$$
trap 'rm -f "$bwrap"; rmdir "$folder" 2>/dev/null' EXIT
{ mkdir -p "$folder" && cat >"$bwrap" && chmod 700 "$bwrap"; } || exit 99
start_sandbox "$bwrap"
