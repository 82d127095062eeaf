# Stands before every command that Claude Code starts on this machine. Hooks and servers run at once. For a command of
# the agent's or the person's, envhop says where it runs, and sends its output if that is in a target.
#
# Arguments: FOLDER PID PREFIX TEXT
#   FOLDER  holds the FIFO `requests`, which takes this shell's process id. Beside it go ID.text, the FIFO ID.out, whose
#           first line is `here` or `there`, and ID.status
#   PID     envhop's process id
#   PREFIX  the person's own CLAUDE_CODE_SHELL_PREFIX, or empty
#   TEXT    the shell text that Claude Code wants to run
# Output and status: the command's. Descriptors 8 and 9 hold ID.out until the command starts.
#
# The names are long, since one that the person exports would reach the command with this script's value.
envhop_folder=$1 envhop_pid=$2 envhop_own_prefix=$3 envhop_text=$4
envhop_call=$envhop_folder/$$

run_here() {
  if [ -n "$envhop_own_prefix" ]; then
    export CLAUDE_CODE_SHELL_PREFIX="$envhop_own_prefix"
    case $envhop_own_prefix in
    *' -'*)
      # As in Claude Code, flags may follow the program.
      # shellcheck disable=SC2086
      exec "${envhop_own_prefix% -*}" -${envhop_own_prefix##* -} "$envhop_text"
      ;;
    *) exec "$envhop_own_prefix" "$envhop_text" ;;
    esac
  fi
  unset CLAUDE_CODE_SHELL_PREFIX
  exec "$1" -c "$envhop_text"
}

refuse() {
  echo "Nothing ran: envhop cannot be asked where this command belongs. Start envhop claude again." >&2
  exit 126
}

# Either sign is enough, so that one change in Claude Code cannot make a command pass for a hook.
case ${AI_AGENT-}:$envhop_text in
claude-code_*_agent:* | *' && pwd -P >| '*) ;;
*) run_here /bin/sh ;;
esac

kill -0 "$envhop_pid" 2>/dev/null || refuse
[ -p "$envhop_folder/requests" ] || refuse
printf %s "$envhop_text" >"$envhop_call.text" || refuse
mkfifo "$envhop_call.out" || refuse
# Being a writer too, it neither waits at the open nor sees an end before envhop has answered.
# shellcheck disable=SC2094
exec 8<>"$envhop_call.out" 9<"$envhop_call.out"
echo $$ >"$envhop_folder/requests"
read -r envhop_where <&9
exec 8>&-
if [ "$envhop_where" = here ]; then
  exec 9<&-
  run_here "${SHELL:-bash}"
fi
cat <&9
read -r envhop_status <"$envhop_call.status"
exit "${envhop_status:-255}"
