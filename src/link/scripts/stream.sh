# Runs a script on a stream of its own. A client's exit code cannot tell a failed command from a failed link, so the
# status travels in a trailer.
#
# Arguments: MARK SCRIPT [ARGUMENT]...
# Output: the script's own. Its stderr is followed by a NUL, the mark and its status in three digits.
# Descriptors: 3 holds stderr for the script, so that this shell's own "Killed" goes nowhere.
envhop_mark=$1 envhop_script=$2
shift 2

envhop_run() {
  (
    exec 2>&3 3>&-
    eval "$envhop_script"
  )
  printf '\000%s%03d' "$envhop_mark" "$?" >&3
}

# This shell outlives the signals that are sent to its group.
trap : HUP INT QUIT TERM PIPE
exec 3>&2 2>/dev/null
if [ ! -t 1 ]; then
  envhop_run "$@"
else
  # srun's stdout is a terminal, on which programs would colour and page their output.
  {
    trap : HUP INT QUIT TERM PIPE
    envhop_run "$@"
  } | (
    trap '' HUP INT QUIT TERM
    exec cat 3>&-
  )
fi
exit 0
