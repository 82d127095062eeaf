# Finds the processes of jobs: their runners, whatever carries their mark in ENVHOP_JOB, and the children and the
# sessions of all those. Without /proc, `ps` is asked, and process groups stand in for sessions. Source this file.
#
# select_jobs JOB...  sets `runners`, `groups` (as `kill` takes them) and `marks`
# select_part JOB ID  the same for one among the commands that a job runs
# list_members        prints the numbers of the selected jobs' processes
# list_marked TEXTS   prints the numbers of the processes whose environment holds one of those lines
# list_processes      prints PID:PARENT:SESSION for each process that has not ended
. ./alive.sh

newline='
'

select_jobs() {
  runners='' groups='' marks=''
  for job; do
    parent=${job%/*}
    marks=${marks:+$marks$newline}ENVHOP_JOB=${parent##*/}/${job##*/}/
    if is_alive "$job"; then runners="$runners $pid" groups="$groups -$pid"; fi
  done
}

select_part() {
  parent=${1%/*}
  runners='' groups='' marks=ENVHOP_JOB=${parent##*/}/${1##*/}/$2/
}

list_members() (
  processes=$(list_processes)
  if [ -z "$processes" ]; then
    for group in $groups; do
      if kill -0 "$group"; then echo "$group"; fi
    done
    exit
  fi
  for pid in $runners $(list_marked "$marks"); do eval "member_$pid=yes"; done
  # Each pass finds at least one more generation.
  while [ -n "$processes" ]; do
    others='' has_grown=''
    for process in $processes; do
      pid=${process%%:*} parent=${process%:*}
      eval "is_member=\${member_$pid-}\${member_${parent#*:}-}\${member_${process##*:}-}"
      if [ -n "${is_member-}" ]; then
        eval "member_$pid=yes"
        has_grown=yes
        echo "$pid"
      else
        others="$others $process"
      fi
    done
    processes=${has_grown:+$others}
  done
)

list_marked() {
  if [ -d /proc/self ]; then
    grep -l -e "$1" /proc/[0-9]*/environ | tr -cs 0-9 ' '
  else
    # This finds its own grep too, which has ended by the time that anything is signalled.
    # shellcheck disable=SC2009 # pgrep cannot look at environments.
    ps axeww -o pid= -o command= | grep -e "$1" | while read -r pid _; do echo "$pid"; done
  fi
}

list_processes() (
  if [ ! -d /proc/self ]; then
    ps -A -o pid= -o ppid= -o pgid= -o stat= | while read -r pid parent group state; do
      case $state in Z*) ;; *) echo "$pid:$parent:$group" ;; esac
    done
    exit
  fi
  # A process chooses its name, so its number is taken from the path, and the other fields from after the name.
  lines=$(grep -o ') [^Z] [0-9]* [0-9]* [0-9]* ' /proc/[0-9]*/stat /dev/null)
  IFS=$newline
  set -f
  for line in $lines; do
    IFS='/ '
    # shellcheck disable=SC2086 # "/proc/PID/stat:) STATE PARENT GROUP SESSION" is split into its fields.
    set -- ${line#/proc/}
    echo "$1:$4:$6"
  done
)
