# The job itself: runs a program with its stdin and stdout in the folder that create.sh describes.
#
# Arguments: HOLD-STDIN STORE-OUTPUT PROGRAM [ARGUMENT]..., where the first two are the texts of those scripts
# Input: the folder's name, on a line.
# Output: the program's stderr.
# Descriptors: 3 is `control`, and 4 is `stdin`.
#
# The names are long, since one that the account exports would reach the program with this script's value.
envhop_hold_stdin=$1 envhop_store_output=$2
shift 2
IFS= read -r envhop_folder || exit
exec 3<>"$envhop_folder/control" 4<>"$envhop_folder/stdin"
# Until now, a write would have found no reader, which means that the program has ended.
echo 0 1<>"$envhop_folder/written"

(
  cd "$envhop_folder" || exit
  exec sh -c "$envhop_hold_stdin" "$envhop_hold_stdin" 3<&3 4<&4 >/dev/null 2>&1
) &
exec 4<&-

# shellcheck disable=SC2016 # For the shell that becomes the program.
sh -c 'echo $$ >"$0/pid"; echo "pid $$" >&3; exec "$@" 3>&-' "$envhop_folder" "$@" <"$envhop_folder/stdin" 3>&3 | {
  cd "$envhop_folder" && exec sh -c "$envhop_store_output" "$envhop_store_output" 3>&- 2>/dev/null
}
echo ended >&3
wait
