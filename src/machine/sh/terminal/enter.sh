# Sets up the terminal that it runs on, says which that is, and becomes a program.
#
# Arguments: MARK TYPE ROWS COLUMNS PROGRAM [ARGUMENT]...
# Output: the mark, its process id, a space and the terminal's path, on a line. Then the program's own.
envhop_mark=$1 envhop_rows=$3 envhop_columns=$4
export TERM="$2"
shift 4

# A shared ssh connection that has no terminal to copy modes from turns them all off.
{
  stty sane
  stty iutf8
  stty rows "$envhop_rows" cols "$envhop_columns"
} 2>/dev/null
echo "$envhop_mark$$ $(tty)"
exec "$@"
