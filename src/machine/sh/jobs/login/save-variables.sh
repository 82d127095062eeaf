# The account's shell ends by becoming this script, which so has the variables that its start-up files exported.
# Their PATH may be anything, so it starts no program before it has put the link's back.
#
# Arguments: none. capture.sh exports ENVHOP_LOGIN and its kin.
# Output: in that folder `variables`, with all that has changed; `definitions`; `report`; and last `saved`
# shellcheck disable=SC2154 # `before` sets the variables envhop_old_*.
. ./variables.sh
. ./limits.sh

[ ! -e "$ENVHOP_LOGIN/saved" ] || exit 0
# shellcheck source=/dev/null
. "$ENVHOP_LOGIN/before"
envhop_names=$(list_exported)

# Sets `envhop_value` to the PATH for commands.
merge_paths() {
  envhop_ahead='' envhop_behind='' envhop_dropped='' envhop_has_met=''
  IFS=:
  set -f
  for envhop_entry in $PATH; do
    case :$envhop_old_PATH: in
      *:"$envhop_entry":*) envhop_has_met=yes ;;
      *)
        if [ -z "$envhop_has_met" ]; then
          envhop_ahead=$envhop_ahead$envhop_entry:
        else
          envhop_behind=$envhop_behind:$envhop_entry
        fi
        ;;
    esac
  done
  for envhop_entry in $envhop_old_PATH; do
    case :$PATH: in *:"$envhop_entry":*) ;; *) envhop_dropped=$envhop_dropped:$envhop_entry ;; esac
  done
  unset IFS
  if [ "$ENVHOP_LOGIN_PLACE" = terminal ]; then
    envhop_value=$envhop_old_PATH${envhop_ahead:+:}${envhop_ahead%:}$envhop_behind
  elif [ "$ENVHOP_LOGIN_PLACE" = account ] || [ -z "$envhop_dropped" ]; then
    envhop_value=$PATH$envhop_dropped
  else
    # Debian's /etc/profile resets PATH, which in a container drops what the image put first.
    envhop_value=$envhop_ahead$envhop_old_PATH$envhop_behind
  fi
}

print_path() {
  merge_paths
  quote "$envhop_old_PATH"
  envhop_old=$envhop_quoted
  quote "$envhop_value"
  # What was put before the link's PATH, as Codex's exec-server does with its own programs, stays there.
  printf '%s\n' "case \$PATH in *:$envhop_old) PATH=\${PATH%$envhop_old} ;; *) PATH= ;; esac"
  printf '%s\n' "export PATH=\"\$PATH\"$envhop_quoted"
}

print_variables() {
  for envhop_name in $envhop_old_names; do
    read_variable "$envhop_name" || [ "$ENVHOP_LOGIN_PLACE" = terminal ] || echo "command unset $envhop_name"
  done
  for envhop_name in $envhop_names; do
    # These describe the shell that capture.sh started, and its terminal.
    case $envhop_name in TERM | HISTFILE | TMUX | STY | ZELLIJ | BYOBU_DISABLE | GPG_TTY | COLUMNS | LINES) continue ;; esac
    read_variable "$envhop_name" || continue
    envhop_new=$envhop_value
    if read_variable "envhop_old_$envhop_name"; then
      [ "$envhop_value" != "$envhop_new" ] || continue
      if [ "$envhop_name" = PATH ]; then
        print_path
        continue
      fi
      # The person may have changed it since their terminal started, as `conda activate` does.
      [ "$ENVHOP_LOGIN_PLACE" != terminal ] || continue
    fi
    quote "$envhop_new"
    # Through `command`, a variable that is read-only in this sh does not end it.
    printf '%s\n' "command export $envhop_name=$envhop_quoted"
  done
}

print_limits() {
  envhop_limits=$(list_limits)
  [ "$envhop_limits" != "$envhop_old_limits" ] && [ "$ENVHOP_LOGIN_PLACE" != terminal ] || return 0
  # shellcheck disable=SC2086 # The list is split into its words.
  set -- $envhop_limits
  echo "umask $1; ulimit -S -c $2; ulimit -S -l $3; ulimit -S -n $4; ulimit -S -s $5"
}

# A function for each that zsh or fish listed.
print_callers() {
  quote "$ENVHOP_LOGIN_SH"
  printf '%s\n' "envhop_sh=$envhop_quoted"
  quote "$ENVHOP_LOGIN"
  printf '%s\n' "envhop_login=$envhop_quoted"
  cat "$ENVHOP_LOGIN/call-function.sh"
  while read -r envhop_name; do
    case " $envhop_reserved " in *" $envhop_name "*) continue ;; esac
    case $envhop_name in
      '' | [!A-Za-z]* | *[!A-Za-z0-9_.:-]*) ;;
      # Only bash takes such a name.
      *[.:-]*) echo "[ -z \"\${BASH-}\" ] || eval 'function $envhop_name { envhop_call $envhop_name \"\$@\"; }'" ;;
      *) echo "$envhop_name() { envhop_call $envhop_name \"\$@\"; }" ;;
    esac
  done <"$ENVHOP_LOGIN/callable"
}

# The words of the command's own shell, and the programs that people wrap only to be asked before they act.
envhop_reserved='alias bg bind break builtin case cd command continue declare dirs do done echo elif else esac eval exec'
envhop_reserved="$envhop_reserved exit export false fg fi for function getopts hash help history if in jobs kill let local"
envhop_reserved="$envhop_reserved popd printf pushd pwd read readonly return select set shift shopt source test then time"
envhop_reserved="$envhop_reserved times trap true type typeset ulimit umask unalias unset until wait while cp ln mv rm"

{ print_variables && print_limits; } >"$ENVHOP_LOGIN/variables" || exit
PATH=$envhop_old_PATH
{
  echo "names $envhop_names"
  if [ -e "$ENVHOP_LOGIN/caller" ]; then
    echo 'has sh-definitions'
  elif [ -e "$ENVHOP_LOGIN/own-definitions" ]; then
    echo 'has bash-definitions'
  elif grep -qsE '^ *(alias +[^ ]|function +[^ ]|[A-Za-z_][A-Za-z0-9_]* *\(\))' \
    "$HOME/.profile" "${ENV-}" "$HOME/.kshrc" "$HOME/.mkshrc" "$HOME/.cshrc" "$HOME/.tcshrc" "$HOME/.login"; then
    echo 'has unsaved-definitions'
  fi
} >>"$ENVHOP_LOGIN/report"
{
  # Functions come first, since sh would expand an alias in the name of one.
  [ ! -e "$ENVHOP_LOGIN/caller" ] || print_callers
  if [ -n "${BASH_ENV-}" ] && [ "$BASH_ENV" != "${envhop_old_BASH_ENV-}" ]; then
    quote "$BASH_ENV"
    printf '%s\n' "envhop_login_bash_env=$envhop_quoted"
  fi
  true >>"$ENVHOP_LOGIN/own-definitions"
  cat "$ENVHOP_LOGIN/own-definitions" "$ENVHOP_LOGIN/end-definitions.sh"
} >"$ENVHOP_LOGIN/definitions" && true >"$ENVHOP_LOGIN/saved"
