# A journal lets another process finish or undo a change whose own process was killed. It is written before the first
# hidden file, and removed after the last.
#
# Its name is .envhop-journal1.PID.START.ID.HOST, where 1 is the version, and PID and START identify the process.
# Its first line is the phase: prepare, install, reverse or cleanup. All have one length, so that one can be written
# on a full disk. The fields of each step follow. A name may hold newlines, so each field ends with a line of only ID.
# shellcheck disable=SC2034,SC2154 # The scripts that source this one share its variables.
. ./steps.sh

journal=
own_folder=${ENVHOP_HOME:-${XDG_STATE_HOME:-${HOME:-/dev/null}/.local/state}/envhop}/journal

# read_process PID sets `pid`, `state` and `start`. A restarted container gives out the same numbers, but later.
read_process() {
  { read -r line <"/proc/$1/stat"; } 2>/dev/null || return
  pid=${line%% *}
  # shellcheck disable=SC2086 # The line is split into its fields.
  set -- ${line##*) }
  state=$1 start=${20}
}

if read_process self; then
  owner=$pid.$start
  { read -r host </proc/sys/kernel/hostname; } 2>/dev/null || host=
else
  # In a subshell, $$ is the parent's number. A Mac's name changes with its network, so it is left out.
  owner=$(exec sh -c 'echo "$PPID"').none host=
fi

# is_alive PID START
is_alive() {
  if [ "$2" != none ]; then
    read_process "$1" && [ "$start" = "$2" ] && [ "$state" != Z ]
  else
    kill -0 "$1" 2>/dev/null && case $(ps -o comm= -p "$1" 2>/dev/null) in '' | *sh) ;; *) false ;; esac
  fi
}

write_step() {
  printf "%s\\n$id\\n" "$how" "$file" "$folder" "$sum" "$mode"
}

write_journal() {
  { echo prepare && each_step write_step; } >"$journal"
} 2>/dev/null

# Writes the steps to the first folder with room. If there is none, the change goes without a journal.
begin_journal() {
  [ -d "$own_folder" ] || (umask 077 && mkdir -p "$own_folder") 2>/dev/null
  for kept_in in "$own_folder" /var/tmp /tmp /dev/shm; do
    journal=$kept_in/.envhop-journal1.$owner.$id.$host spare=$kept_in/.envhop-$id-spare
    if [ "$kept_in" = "$own_folder" ]; then
      # That folder is private, which saves a subshell.
      write_journal && return
    else
      (umask 077 && set -C && write_journal) && return
    fi
    [ ! -e "$journal" ] || rm -f "$journal"
  done
  journal='' spare=/dev/null/none
}

enter_phase() {
  [ -z "$journal" ] || echo "$1" 1<>"$journal"
}

# An agent's sandbox can write in /tmp. A journal there counts only if envhop had nowhere else to put one.
can_trust() {
  case $1 in /tmp | /dev/shm) ;; *) return 0 ;; esac
  for better in "$own_folder" /var/tmp; do
    (umask 077 && mkdir -p "$own_folder"; set -C && echo >"$better/.envhop-probe.$owner") 2>/dev/null && writable=yes
    rm -f "$better/.envhop-probe.$owner" 2>/dev/null
  done
  [ -z "${writable-}" ]
}

# each_abandoned FUNCTION calls it with each journal of this account and host whose process is gone.
each_abandoned() {
  for kept_in in "$own_folder" /var/tmp /tmp /dev/shm; do
    set +f
    set -- "$1" "$kept_in"/.envhop-journal1.*.*.*."$host"
    set -f
    for found do
      # shellcheck disable=SC3067 # Every shell that envhop supports has -O.
      if [ "$found" = "$1" ] || [ ! -f "$found" ] || [ ! -O "$found" ] || [ -L "$found" ]; then continue; fi
      rest=${found##*/.envhop-journal1.}
      after_pid=${rest#*.}
      if ! is_alive "${rest%%.*}" "${after_pid%%.*}" && can_trust "$kept_in"; then "$1" "$found"; fi
    done
  done
}
