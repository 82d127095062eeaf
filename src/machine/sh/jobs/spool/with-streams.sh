# Runs a command whose streams a reader stands in for: no output is dropped before it has been read, stderr can be kept
# apart, and stdin can come in files. A job's `start` evaluates it, in the job's runner.
#
# Arguments: JOB APART INPUT START
#   APART  not empty to keep stderr in JOB/stderr, in files named as the job's own output is
#   INPUT  not empty to take stdin from the files that control/send-input.sh leaves
#   START  shell text that becomes the command
# Output and status: the command's own
# Descriptors: 3 is the job's output, which stays open until stderr is stored too. 4 takes the exit code. 5 is the
#   job's `input`, where each line says that the next file of stdin, or its end, may be there.
#
# Each shell here must outlive the signals that are sent to the job's group, and a subshell inherits no trap.
# The names are long, since one that the account exports would reach the command with this script's value.
# shellcheck disable=SC2154 # run.sh sets `envhop_runner`.
envhop_job=$1 envhop_apart=$2 envhop_input=$3 envhop_start=$4

envhop_feed() {
  trap '' HUP INT QUIT TERM
  exec 3>&- 4>&-
  number=0
  while read -r event <&5 && [ "$event" != exited ]; do
    if [ -e "in.$number" ]; then
      cat "in.$number" || return
      # An empty file stays, so that a piece which is sent again is known.
      true >"in.$number"
      rm -f "in.$((number - 1))"
      number=$((number + 1))
    elif [ -e in.end ]; then
      return
    fi
  done
}

# The command's stderr is this function's stdout.
envhop_run() {
  trap : HUP INT QUIT TERM
  (
    exec 2>&1 >&3 3>&- 4>&- 5<&-
    cd / && eval "$envhop_start"
  )
  envhop_code=$?
  echo "$envhop_code" >&4
  echo exited >&5
  # Said here already, since a process in the background may keep stderr open.
  true >"exit.$envhop_code"
}

# With a named pipe, a command that opens /dev/stdin after the end of its input would wait for ever.
envhop_run_with_input() {
  trap : HUP INT QUIT TERM
  if [ -n "$envhop_input" ]; then (envhop_feed) | (envhop_run); else envhop_run; fi
}

envhop_store_stderr() {
  trap '' HUP INT QUIT TERM
  exec sh "${envhop_job%/*}/run" "$envhop_job/stderr" "$envhop_runner" 0 >&3 4>&- 5<&-
}

cd "$envhop_job" && true >reader || exit
[ -z "$envhop_apart" ] || { mkdir stderr && true >stderr/reader; } || exit
# A shell's own "Killed" goes nowhere.
exec 3>&1 2>/dev/null 5<>input
trap : HUP INT QUIT TERM
envhop_code=$(
  exec 4>&1 >&3
  trap : HUP INT QUIT TERM
  if [ -n "$envhop_apart" ]; then (envhop_run_with_input) | (envhop_store_stderr); else envhop_run_with_input; fi
)
exit "${envhop_code:-137}"
