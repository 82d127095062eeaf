# Runs a program on a terminal, and leaves its exit status in a file, since kubectl and srun remark on any but 0.
#
# Arguments: FILE PROGRAM [ARGUMENT]...
# Output: the program's own. The status is the program's only if the file cannot be written.
# Descriptors: 3 holds stderr for the program, so that this shell's own "Killed" goes nowhere.
envhop_file=$1
shift

# This shell outlives Ctrl-C.
trap : INT QUIT
exec 3>&2 2>/dev/null
(exec "$@" 2>&3 3>&-)
envhop_status=$?
echo "$envhop_status" >"$envhop_file" || exit "$envhop_status"
