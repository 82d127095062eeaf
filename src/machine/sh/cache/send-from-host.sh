# Gives a file to a command on its stdin.
#
# Arguments: FILE OFFSET PROGRAM [ARGUMENT]...
# Output and status: the command's own.
file=$1 offset=$2
shift 2

if [ "$offset" = 0 ]; then
  # BusyBox's tail is far slower than its cat.
  cat "$file"
else
  tail -c "+$((offset + 1))" "$file"
fi | "$@"
