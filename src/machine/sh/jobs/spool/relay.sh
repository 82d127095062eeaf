# relay_notices MARK
# The one writer of notices to envhop, so that they never interleave. Source this file.
#
# Input: lines of "EVENT SIZE JOB" from runners. SIZE counts the whole output, or is "-".
# Output: for each, between two marks: "EVENT ID SIZE", a line with the names of the job's files, and for the event
#   "closed" the first 32000 bytes of its output.

relay_notices() {
  mark=$1 newline='
'
  export LC_ALL=C
  while read -r event size job; do
    cd "$job" 2>/dev/null || continue
    set -- *
    heading="$mark$event ${job##*/} $size$newline$*$newline" text=
    if [ "$event" = exit ] || [ ! -s out.0 ] || read_short_output <out.0; then
      printf %s "$heading$text$mark"
    else
      # The heading comes after the fork, so that a failed one leaves no notice half sent.
      (printf %s "$heading" && exec head -c 32000 out.0 2>/dev/null)
      printf %s "$mark"
    fi
  done
}

# Sets `text` with no program started: where dd has counted the output, or `read` can stop at a limit.
read_short_output() {
  case $size in
    [0-9] | [0-9][0-9] | [1-4][0-9][0-9])
      # This drops NUL bytes, which shows against the size.
      while IFS= read -r line; do text=$text$line$newline; done
      text=$text$line
      ;;
    *)
      # shellcheck disable=SC3045 # A shell without these flags fails with another status, or reads nothing.
      IFS= read -r -d '' -n 500 text 2>/dev/null
      [ $? = 1 ] && [ -n "$text" ]
      ;;
  esac
}
