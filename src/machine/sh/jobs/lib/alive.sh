# Source this file.
#
# is_alive JOB     succeeds while the runner of that job folder lives, and sets `pid` to its number
# is_runner PID JOB  whether that process is the job's runner: after a restart, its number may belong to something else

is_alive() {
  for pid in "$1"/pid.*; do pid=${pid##*.}; done
  kill -0 "$pid" 2>/dev/null || return
  # Until it is ready, it may not have its own arguments yet.
  [ ! -e "$1/ready" ] || is_runner "$pid" "$1"
}

is_runner() {
  arguments=
  if [ -d /proc/self ]; then
    # Most shells read past a NUL, which spares starting grep.
    read -r arguments <"/proc/$1/cmdline"
    case $arguments in *"${2##*/}"*) return 0 ;; esac
    grep -q "${2##*/}" "/proc/$1/cmdline"
  else
    arguments=$(ps -ww -o args= -p "$1") || kill -0 "$1" || return
    # With no `ps`, the number has to do.
    case $arguments in '' | *"${2##*/}"*) return 0 ;; esac
    return 1
  fi
} 2>/dev/null
