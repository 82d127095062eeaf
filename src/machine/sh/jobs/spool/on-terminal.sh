# Runs, on a terminal, the command that stage.sh left in a folder.
#
# Arguments: JOB
# Output and status: the command's own
# Descriptors: 3 holds stderr for the command, so that this shell's own "Killed" goes nowhere.
envhop_job=$1

# A shared ssh connection that has no terminal to copy modes from turns them all off.
{
  stty sane
  stty iutf8
  stty rows 24 cols 80
} 2>/dev/null
true >"$envhop_job/pid.$$"
# This shell outlives Ctrl-C, so that a death by signal comes out as an exit code, which every client passes on.
trap : INT QUIT TERM
exec 3>&2 2>/dev/null
(
  exec 2>&3 3>&-
  # shellcheck source=/dev/null
  . "$envhop_job/start"
)
exit
