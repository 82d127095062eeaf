# The runner of one job. It starts ahead of its command, so that a command pays for no start but its own.
# docs/jobs.md describes the files that it keeps. States are empty files, which a full disk still takes.
#
# Arguments: JOB [RUNNER OFFSET]. With the last two it only copies output for that runner, from that offset on.
# Output: none
# Descriptors: 0 is the gate, 4 holds the command's input open, 5 holds the pipe for notices, and 6 and 7 read
#   and write the newest file of output. The last three still lead there if the spool is deleted.
#
# The command inherits whatever the account exports, hence the long names up to where it starts.
envhop_job=$1 envhop_runner=${2-$$} envhop_run_file=$0
. ../lib/restore.sh
. ../../files/size.sh

# notify EVENT SIZE
notify() {
  for pipe in "${envhop_job%/*}/notices" /dev/fd/5; do
    if [ -p "$pipe" ]; then
      echo "$1 $2 $envhop_job" 1<>"$pipe"
      return
    fi
  done
}

run_command() {
  trap : HUP INT QUIT TERM
  (
    read -r _ || exit
    exec </dev/null 2>&1 4<&- 5<&- 6<&- 7>&-
    # shellcheck source=/dev/null
    . "$envhop_job/start"
  )
  code=$?
  # A gate that closed unopened means that the link has ended.
  read -r _ || exec rm -rf "$envhop_job"
  [ -e "$envhop_job/ready" ] || restore_folder "$envhop_job" "$envhop_runner"
  true >"$envhop_job/exit.$code"
  exec >&-
  [ ! -e "$envhop_job/watched" ] || notify exit -
}

# copy_output OFFSET
# Each file is named for its offset in the output. The first holds at least 8 MB and stays. Of the others, which hold
# at least 2 MB, the newest three are kept. If the job has a reader, that removes them, and at 32 the output waits.
copy_output() {
  trap '' HUP INT QUIT TERM
  # A shell that cannot fork exits, and the command would die of its broken pipe.
  trap restart_copying EXIT
  export LC_ALL=C
  start=$1 report=''
  # Without `eval`, zsh would skip that trap.
  eval copy_all
  trap - EXIT
  true >"$envhop_job/closed" || exit
  # A warning before the counts may name some bytes too.
  bytes=${report##*records out}
  bytes=${bytes%% byte*}
  bytes=${is_counted:+${bytes##*[!0-9]}}
  notify closed "${bytes:--}"
}

copy_all() {
  while copy_next; do
    is_counted=''
    size_of "$file"
    if [ $((size)) -ge $((start == 0 ? 8388608 : 2097152)) ]; then
      remove_old_output
      start=$((start + size))
    fi
  done
}

copy_next() {
  file=$envhop_job/out.$start
  if [ -n "$is_counted" ]; then
    copy_some
  else
    # shellcheck disable=SC2094 # It is read only once it has been deleted.
    create_output && copy_some 6<"$file" 7>>"$file"
  fi
}

create_output() {
  true >>"$file" && return
  restore_folder "$envhop_job" "$envhop_runner" && true >>"$file" && return
  true >"$envhop_job/lossy"
  cat >/dev/null
  return 1
}

# Fails at the end of the input. dd is the one portable reader that writes at once, reads nothing ahead, and stops
# after a bounded amount. Its count of reads, which may follow a warning, tells the end.
copy_some() {
  reads=32
  if report=$(exec dd bs=65536 count=32 2>&1 >&7); then
    reads=${report%% records in*}
    reads=$((${reads##*[!0-9+]}))
  elif [ "$?" != 137 ] && [ -e "$file" ]; then
    # 137 is no failed write: Slurm and the like kill a job's processes one by one, and dd may come first.
    true >"$envhop_job/lossy"
  fi
  if [ ! -e "$file" ]; then
    [ "$reads" != 32 ] || restore_folder "$envhop_job" "$envhop_runner"
    is_own_folder "${envhop_job%/*}" && cat <&6 >"$file" && rm -f "$envhop_job/restored"
  fi
  [ "$reads" = 32 ]
}

remove_old_output() {
  while [ -e "$envhop_job/reader" ]; do
    set -- "$envhop_job"/out.*
    [ $# -ge 32 ] || return 0
    sleep 1
  done
  oldest=$start count=0
  for kept in "$envhop_job"/out.[1-9]*; do
    count=$((count + 1))
    [ "$count" = 1 ] && [ ! -e "$kept" ] && return
    [ "${kept##*.}" -ge "$oldest" ] || oldest=${kept##*.}
  done
  [ "$count" -lt 3 ] || rm -f "$envhop_job/out.$oldest"
}

# `exec` needs no fork. Nor does waiting, in a shell whose `read` takes a time limit, which dash's does not.
restart_copying() {
  command -v bash >/dev/null && exec bash --posix "$envhop_run_file" "$envhop_job" "$envhop_runner" "$start"
  exec sh "$envhop_run_file" "$envhop_job" "$envhop_runner" "$start"
}

if [ $# -gt 1 ]; then
  # shellcheck disable=SC3045 # Without -t it only tries again sooner. Nothing writes to this pipe.
  read -r -t 1 _ <>"$envhop_job/idle"
  is_counted=''
  copy_output "$3"
else
  # Opened before the command starts, since that may delete it at once.
  # shellcheck disable=SC2094 # It is read only once it has been deleted.
  exec 7>>"$envhop_job/out.0" 6<"$envhop_job/out.0"
  cd / && true >"$envhop_job/ready" || exit
  trap : HUP INT QUIT TERM
  run_command | {
    # Whether one dd has seen all of the output.
    is_counted=yes
    copy_output 0
  }
fi
