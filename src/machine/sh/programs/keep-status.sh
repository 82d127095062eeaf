# Runs a program on a terminal, and leaves its exit status in a file, since kubectl and srun remark on any but 0.
#
# Arguments: FILE NOTE PROGRAM [ARGUMENT]...
#   NOTE  empty, or a file that holds this shell's process id meanwhile, for the link to hang up on
# Output: the program's own. The status is the program's only if the file cannot be written.
# Descriptors: 3 holds stderr for the program, so that this shell's own "Killed" goes nowhere.
envhop_file=$1 envhop_note=$2
shift 2

# This shell outlives Ctrl-C.
trap : INT QUIT
exec 3>&2 2>/dev/null
[ -z "$envhop_note" ] || echo "$$" >"$envhop_note"
(exec "$@" 2>&3 3>&-)
envhop_status=$?
echo "$envhop_status" >"$envhop_file" || exit "$envhop_status"
