# shellcheck shell=bash
# save.sh sources this in bash, to save its options, unexported variables, aliases and functions.
#
# Arguments: none
# Output: the files `own-definitions` and `functions/NUMBER` in $ENVHOP_LOGIN

if [[ $ENVHOP_LOGIN_MODE != login ]]; then
  # One that a start-up file started has no terminal, and so has not read its interactive files.
  if [[ $- != *i* && ! -e $ENVHOP_LOGIN/restarted-bash ]]; then
    : >|"$ENVHOP_LOGIN/restarted-bash"
    exec "$BASH" -i <"$ENVHOP_LOGIN/input"
  fi
  # A login shell reads .bashrc only if its profile says so, where the shell in a container's terminal always does.
  if shopt -q login_shell && [[ ! -o posix && -r ~/.bashrc ]]; then
    for envhop_profile in ~/.bash_profile ~/.bash_login ~/.profile; do
      [[ ! -r $envhop_profile ]] || break
    done
    if command grep -qs '^[^#]*/\.profile' "$envhop_profile"; then set -- ~/.profile; else set --; fi
    if ! command grep -qs '^[^#]*\.bashrc' "$envhop_profile" "$@"; then
      unset HISTFILE
      # shellcheck source=/dev/null
      . ~/.bashrc
    fi
  fi
fi
\unset HISTFILE
\set +euC +o posix
\shopt -u expand_aliases
trap - DEBUG ERR RETURN EXIT
IFS=$'\n'
set -f

# These would ask a question that nobody answers, and then do nothing.
for envhop_name in cp ln mv rm; do
  if alias "$envhop_name" >/dev/null && [[ $(alias "$envhop_name") == *' -'*[iI]* ]]; then unalias "$envhop_name"; fi
done

{
  envhop_exported=$IFS$(compgen -e)$IFS
  for envhop_name in $(compgen -v); do
    case $envhop_name in
      BASH* | COMP_* | HIST* | PS[0-4] | PROMPT_* | COLUMNS | LINES | MAILCHECK | TMOUT | POSIXLY_CORRECT) ;;
      _ | FUNCNAME | PIPESTATUS | OLDPWD | IFS | DIRSTACK | GROUPS | envhop_* | _xspecs | _comp_*) ;;
      *)
        [[ $envhop_exported != *"$IFS$envhop_name$IFS"* ]] || continue
        # What bash itself or the caller has set stays.
        # shellcheck disable=SC2016 # For the command's shell.
        builtin printf '[[ ${%s+set} ]] || ' "$envhop_name"
        declare -p "$envhop_name" || builtin echo :
        ;;
    esac
  done
  alias -p

  # A function may need this to be read at all.
  builtin echo 'shopt -s extglob'
  envhop_functions=$(declare -f)
  if ((${#envhop_functions} < 8192)); then
    builtin printf '%s\n' "$envhop_functions"
  else
    # nvm and completion define hundreds of kilobytes, which no command should wait for. So each is read when called.
    builtin printf 'envhop_functions=%q\n%s\n' "$ENVHOP_LOGIN/functions" "$(<"$ENVHOP_LOGIN/load-function.bash")"
    envhop_number=0
    for envhop_name in $(compgen -A function); do
      envhop_number=$((envhop_number + 1))
      declare -f -- "$envhop_name" >"$ENVHOP_LOGIN/functions/$envhop_number"
      builtin printf 'function %s { envhop_load %s "$@";}\n' "$envhop_name" "$envhop_number"
    done
    # A child of the command inherits these, and needs them whole.
    for envhop_line in $(declare -Fx); do declare -f -- "${envhop_line##* }"; done
  fi
  for envhop_line in $(declare -Fx); do
    builtin printf 'export -f %q\n' "${envhop_line##* }"
    builtin echo 'has exported-functions' >>"$ENVHOP_LOGIN/report"
  done
  shopt -p dotglob extglob nocaseglob nullglob
  shopt -p globstar
} >"$ENVHOP_LOGIN/own-definitions"
