# Starts a relay, in the best language that the target has. Exits with 127 if it has none.
#
# Arguments: NAME SCRATCH WINDOW OLD_PID OLD_NAME PERL PYTHON SH
#   NAME      shown among the relay's arguments
#   SCRATCH   the link's folder, beside which the relay in sh keeps its files; empty if there is none
#   WINDOW    how many bytes either side may send on a connection before the other widens its window
#   OLD_PID, OLD_NAME  a relay whose link was cut, to be ended first; or empty
#   PERL, PYTHON, SH   the text of each relay
#
# Input and output are messages, each a line of "WORD ID NUMBER [TEXT]", where ID names a connection or a listener.
#   To the relay    open ID PORT HOST, listen ID PORT ADDRESS; each is answered by `opened` or `failed`
#   From the relay  ready 0 PID [FOLDER]; opened ID 0; failed ID 0 refused|taken|WORDS; accepted ID LISTENER
#   Both ways       data ID LENGTH, followed by those bytes; end ID 0, after the last of them; window ID BYTES;
#                   close ID 0, which the relay says by itself when both directions have ended
#   From relay.sh   cannot_end ID 0, if it cannot pass an `end` on; moved ID 0, when own-stream.sh has taken over
# Data of under 4096 bytes uses up 4096 of the relay's window. The relay's own ids are above 1,000,000,000.
name=$1 scratch=$2 window=$3 old_pid=$4 old_name=$5 in_perl=$6 in_python=$7 in_sh=$8
. ../../../link/scripts/scratch.sh

signal_group() {
  . ../../../link/scripts/signal-group.sh
}

if [ -n "$old_pid" ]; then
  case $({ tr '\000' ' ' <"/proc/$old_pid/cmdline" || ps -o args= -p "$old_pid"; } 2>/dev/null) in
    *"$old_name"*) signal_group TERM "$old_pid" ;;
  esac
fi

# Python would import a project's own socket.py. The text travels in a variable, to keep `ps` readable.
cd / || exit
export LC_ALL=C ENVHOP_RELAY
if perl -MSocket=getaddrinfo -MFcntl -MErrno -e '' 2>/dev/null; then
  ENVHOP_RELAY=$in_perl
  exec perl -e 'eval $ENV{ENVHOP_RELAY}; die $@ if $@' "$window" "$name"
fi
for python in python3 python /usr/libexec/platform-python; do
  if "$python" -c 'import socket, threading' 2>/dev/null </dev/null; then
    ENVHOP_RELAY=$in_python
    exec "$python" -c 'import os; exec(os.environ["ENVHOP_RELAY"])' "$window" "$name"
  fi
done

# Arguments: SHELL TOOL NC
run_in_sh() {
  # A folder of its own, since the link removes its folder while the relay may still be writing.
  [ -n "$scratch" ] && scratch=$(mktemp -d "${scratch%/*}/envhop-XXXXXX") || exit 127
  claim_scratch
  ENVHOP_RELAY=$in_sh
  # shellcheck disable=SC2016 # The new shell expands it.
  exec "$1" -c 'eval "$ENVHOP_RELAY"' "$name" "$2" "$scratch" "$window" "$3"
}

for nc in nc 'busybox nc'; do
  case $($nc --help 2>&1 </dev/null) in *BusyBox*) run_in_sh sh nc "$nc" ;; esac
done
! command -v bash >/dev/null || run_in_sh bash bash ''
exit 127
