# Runs a command whose streams a reader stands in for: no output is dropped before it has been read, stderr can be kept
# apart, and stdin can come in files. A job's `start` evaluates it, in the job's runner.
#
# Arguments: JOB APART INPUT START
#   APART  not empty to keep stderr in JOB/stderr, in files named as the job's own output is
#   INPUT  not empty to take stdin from the files that control/send-input.sh leaves
#   START  shell text that becomes the command
# Output and status: the command's own
# Descriptors: 3 is the job's output, which the copier of stderr holds too, so that the job closes only after both.
#
# The names are long, since one that the account exports would reach the command with this script's value.
# shellcheck disable=SC2154 # run.sh sets `envhop_runner`.
envhop_job=$1 envhop_apart=$2 envhop_input=$3 envhop_start=$4

# Each line on the job's `input` says that the next file, or the end, may be there.
envhop_feed() {
  trap '' HUP TERM
  number=0
  while read -r _; do
    if [ -e "in.$number" ]; then
      cat "in.$number" || return
      # An empty file stays, so that a piece which is sent again is known.
      true >"in.$number"
      rm -f "in.$((number - 1))"
      number=$((number + 1))
    elif [ -e in.end ]; then
      return
    fi
  done <>input
}

cd "$envhop_job" && true >reader || exit
[ -z "$envhop_apart$envhop_input" ] || mkfifo stdin.pipe stderr.pipe || exit
[ -z "$envhop_apart" ] || { mkdir stderr && true >stderr/reader; } || exit
# This shell's own "Killed" goes nowhere.
exec 3>&1 2>/dev/null
if [ -n "$envhop_apart" ]; then
  sh "${envhop_job%/*}/run" "$envhop_job/stderr" "$envhop_runner" 0 <stderr.pipe &
fi
envhop_feeder=
if [ -n "$envhop_input" ]; then
  (
    exec >stdin.pipe 3>&-
    envhop_feed
  ) &
  envhop_feeder=$!
fi

# From here on this shell outlives the signals that are sent to its group.
trap : HUP INT QUIT TERM
(
  exec 2>&3 3>&-
  [ -z "$envhop_apart" ] || exec 2>stderr.pipe
  [ -z "$envhop_input" ] || exec <stdin.pipe
  cd / && eval "$envhop_start"
)
envhop_code=$?
# Said here already, since a process in the background may keep the copier going.
true >"exit.$envhop_code"
[ -z "$envhop_feeder" ] || kill -KILL "$envhop_feeder"
wait
exit "$envhop_code"
