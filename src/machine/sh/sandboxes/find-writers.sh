# Finds the processes that have one of Codex's locks open, and may end them.
#
# Arguments: LOCK ACTION, where ACTION is "list" or "end"
# Output: a line "PID KIND" for each that is left. KIND is "server" for Codex's shared server, and else "other".
lock=$1 action=$2

list_writers() {
  for descriptor in /proc/[0-9]*/fd/*; do
    # shellcheck disable=SC3013 # Every sh has -ef.
    [ "$descriptor" -ef "$lock" ] || continue
    descriptor=${descriptor#/proc/}
    echo "${descriptor%%/*}"
  done
}

[ -e "$lock" ] || exit 0
if [ "$action" = end ]; then
  for signal in HUP TERM KILL; do
    for pid in $(list_writers); do kill "-$signal" "$pid"; done
    for _ in 1 2 3; do
      [ -z "$(list_writers)" ] || sleep 1
    done
  done
fi
for pid in $(list_writers); do
  case $(tr '\000' ' ' <"/proc/$pid/cmdline") in
    *'codex app-server '*) echo "$pid server" ;;
    *) echo "$pid other" ;;
  esac
done
