#!/bin/sh
# ssh runs this program for each question. It sends the question to envhop and waits at a pipe for the answer, so it
# works the same on this machine and on a host on the way. An answer is in no argv, variable or file.
#
# Arguments: QUESTION
# Output: the answer. On stderr, or in the file ENVHOP_QUESTIONS: ENVHOP_NONCE, then "PID QUESTION" and a NUL.
#   The answer is read from the pipe $0.PID. For a notice that needs no answer, PID is "-".
question=$1
pipe=$0.$$

[ -z "${ENVHOP_QUESTIONS-}" ] || exec 2>>"$ENVHOP_QUESTIONS"
if [ "${SSH_ASKPASS_PROMPT-}" = none ]; then
  printf '%s- %s\000' "$ENVHOP_NONCE" "$question" >&2
  exit 0
fi
mkfifo -m 600 "$pipe" && printf '%s%s %s\000' "$ENVHOP_NONCE" "$$" "$question" >&2 && IFS= read -r answer <"$pipe"
status=$?
rm -f "$pipe"
if [ "$status" != 0 ]; then
  # ssh would otherwise try an empty password, which counts towards a lock-out.
  kill "$PPID"
  exit 1
fi
printf '%s\n' "$answer"
