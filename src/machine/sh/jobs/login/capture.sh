# Starts the account's shell as its terminal would, and has it save what its start-up files set up. That shell is slow
# to start, may print anything, and may be fish or tcsh, so commands never run in it: they read what it saved.
#
# Arguments: LOGIN MODE PLACE [FILE_NAME TEXT]...
#   LOGIN  the folder to make. In the end it holds `variables` for any sh, and `definitions` for a command's shell.
#   MODE   "interactive"; "multiplexed", which also says that tmux is running, for files that would start it; or
#          "login", for the login files alone
#   PLACE  "account" behind ssh; "terminal" if the link has a terminal's environment already; else "container" or "other"
#   The rest are the scripts of this folder that the shell will need.
# Output: lines of "names NAME...", "shell NAME" and "has TRAIT"
# Status: 1 if the shell saved nothing
ENVHOP_LOGIN=$1 ENVHOP_LOGIN_MODE=$2 ENVHOP_LOGIN_PLACE=$3
shift 3
. ./variables.sh
. ./limits.sh
. ../lib/login-is-current.sh
exec 2>/dev/null

envhop_names=$(list_exported)
echo "names $envhop_names"
mkdir "$ENVHOP_LOGIN" "$ENVHOP_LOGIN/functions" || exit 2
while [ $# -gt 0 ]; do
  printf '%s\n' "$2" >"$ENVHOP_LOGIN/$1" || exit 2
  shift 2
done

# What save-variables.sh compares with.
{
  echo "envhop_old_names='$envhop_names' envhop_old_limits='$(list_limits)'"
  for envhop_name in $envhop_names; do
    read_variable "$envhop_name" || continue
    quote "$envhop_value"
    printf '%s\n' "envhop_old_$envhop_name=$envhop_quoted"
  done
} >"$ENVHOP_LOGIN/before" || exit 2

ENVHOP_LOGIN_SH=$(command -v sh)
envhop_bash=$(command -v bash)
# bash gives SHELL a value even where the environment has none.
case " $envhop_names" in
  *' SHELL '*) envhop_shell=$SHELL ;;
  *) envhop_shell=$(grep "^[^:]*:[^:]*:$(id -u):" /etc/passwd | head -n 1) envhop_shell=${envhop_shell##*:} ;;
esac
envhop_account=${envhop_shell##*/}
case $envhop_shell in *sh) [ -x "$envhop_shell" ] ;; *) false ;; esac || envhop_shell=$ENVHOP_LOGIN_SH
case $envhop_account in *sh | '' | nologin | false) ;; *) echo "has unknown-shell" ;; esac
echo "shell $envhop_account"

# This one line is valid in bash, zsh, fish and sh, and never returns. It waits on stdin, where it also reaches a shell
# that a start-up file starts. It is there more than once, in case such a file reads an answer first.
# shellcheck disable=SC2016 # For that shell.
{
  envhop_save=' set +eu; test -n "$FISH_VERSION" && source "$ENVHOP_LOGIN/save.fish"; . "$ENVHOP_LOGIN/save.sh"'
  case $envhop_shell in *csh) ;; *) printf '%s\n' "$envhop_save" "$envhop_save" "$envhop_save" ;; esac
  echo ' exec "$ENVHOP_LOGIN_SH" "$ENVHOP_LOGIN/save-variables.sh"'
} >"$ENVHOP_LOGIN/input"

set -- -l
[ "$ENVHOP_LOGIN_MODE" = login ] || set -- -l -i
# shellcheck disable=SC2016 # For bash.
case ${envhop_shell##*/} in
  # It takes no other flag beside -l.
  *csh) set -- "$envhop_shell" -l ;;
  # These would put the line in the person's history.
  zsh* | fish*) set -- "$envhop_shell" "$@" -c "$envhop_save" ;;
  sh | dash | ash)
    # These cannot list their functions. bash reads the same files when it is called sh, and is what people start in
    # a container.
    if [ -z "$envhop_bash" ]; then
      set -- "$envhop_shell" "$@"
    elif [ "$ENVHOP_LOGIN_PLACE" = container ]; then
      set -- "$envhop_bash" "$@"
    else
      set -- "$envhop_bash" --norc -c 'exec -a sh "$0" "$@"' "$envhop_bash" "$@"
    fi
    ;;
  *) set -- "$envhop_shell" "$@" ;;
esac

(
  export ENVHOP_LOGIN ENVHOP_LOGIN_MODE ENVHOP_LOGIN_PLACE ENVHOP_LOGIN_SH HISTFILE="$ENVHOP_LOGIN/history"
  # Many files stop early on a dumb terminal.
  case ${TERM:-dumb} in dumb) export TERM=xterm ;; esac
  if [ "$ENVHOP_LOGIN_MODE" = multiplexed ]; then
    export TMUX="$ENVHOP_LOGIN/none/tmux,0,0" STY=envhop ZELLIJ=0 BYOBU_DISABLE=1
  fi
  exec "$@"
) <"$ENVHOP_LOGIN/input" >/dev/null

[ -e "$ENVHOP_LOGIN/saved" ] || exit 1
# A file whose time lies ahead would seem changed at every command.
if has_newer_start_up "$ENVHOP_LOGIN/variables"; then true >"$ENVHOP_LOGIN/unwatched"; fi
cat "$ENVHOP_LOGIN/report"
