# Lists this account's spools and their jobs, and removes the stale ones first.
#
# Arguments: none
# Output: four fields for each, every one ended by a NUL: its folder; and for a job the names of its files, its start
#   in seconds, and its command. For Codex's exec-server, that is the commands that it runs, each followed by ";".
. ../lib/each-spool.sh
. ../lib/stale.sh
exec 2>/dev/null

# print_children PID
print_children() {
  if [ -d /proc/self ]; then
    grep -l ") [^Z] $1 " /proc/[0-9]*/stat | while read -r stat; do
      # The last argument, as one line.
      tr '\000\n' '\n ' <"${stat%/*}/cmdline" | tail -n 1
    done
  else
    ps -A -ww -o ppid= -o args= | while read -r parent arguments; do
      [ "$parent" != "$1" ] || printf '%s\n' "${arguments#* -c }"
    done
  fi
}

list_spool() {
  printf '%s\000\000\000\000' "$1"
  for ready in "$1"/*/ready; do
    job=${ready%/*} running=''
    [ -f "$job/command" ] || continue
    if is_alive "$job"; then running=running; fi
    if [ -d "$job/pipe" ]; then
      command=$(print_children "$(cat "$job/pipe/pid")" | tr '\n' ';')
    else
      command=$(cat "$job/command")
    fi
    printf '%s\000' "$job" "$(cd "$job" && echo *) $running" "$(date -r "$job/command" +%s)" "$command"
  done
}

each_spool remove_if_stale
each_spool list_spool
