# Runs once in a link's live shell, and defines the functions that the other scripts of this folder call there.
#
# Arguments: none
# Output: "lacks PROGRAM" for each that is missing; "ignores-sigint" if jobs here will.
. ../lib/own-folder.sh
. ../lib/login-is-current.sh
. ../lib/write-job.sh

for program in dd grep head ls mkfifo tail tr wc; do
  command -v "$program" >/dev/null || echo "lacks $program"
done

# `launch PROGRAM...` becomes that program, in a session or at least a process group of its own. A background job
# starts with SIGINT ignored, which sh cannot undo. Forking twice would, but in a container with no init every job
# would then stay as a zombie.
job_control=
# shellcheck disable=SC2016 # For the inner shells and perl.
if env --default-signal=INT setsid true; then
  launch() { exec env --default-signal=INT,QUIT setsid "$@"; }
elif perl -MPOSIX -e 1; then
  launch() { exec perl -MPOSIX -e '$SIG{INT} = $SIG{QUIT} = "DEFAULT"; setsid; exec @ARGV' "$@"; }
elif command -v setsid >/dev/null; then
  echo ignores-sigint
  launch() { exec setsid "$@"; }
elif [ -z "${ZSH_VERSION-}" ] && sh -c 'set -m; sh -c "kill -0 -\$\$" & wait $!'; then
  # shellcheck disable=SC2034 # For prepare.sh.
  job_control=yes
  launch() { exec "$@"; }
elif timeout 0 sh -c 'kill -0 -$PPID'; then
  # dash has no job control without a terminal. `timeout` makes a group, and with 0 does nothing else.
  echo ignores-sigint
  launch() { exec timeout 0 "$@"; }
else
  echo ignores-sigint
  launch() { exec "$@"; }
fi 2>/dev/null </dev/null

# The live shell waits for its children as it leaves: in a container with no init, an orphan would stay as a zombie.
# shellcheck disable=SC2016,SC2034 # The link evaluates `leaving` when it ends.
leaving='exec 8>&- 9>&-; [ -z "$relay$spare" ] || wait $relay $spare'
