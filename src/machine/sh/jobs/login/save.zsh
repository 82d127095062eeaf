# save.sh sources this in zsh. Commands run in bash or sh, which cannot read zsh's functions, so these are saved for
# call.zsh to run.
#
# Arguments: none
# Output: files in $ENVHOP_LOGIN: `definitions.zsh`; `own-definitions`, with what sh can read too; `callable`, the names of
#   the functions; and `caller`, the arguments that start call.zsh, one to a line.

\unset HISTFILE
envhop_zsh=${${(M)SHELL:#*/zsh*}:-$commands[zsh]}
# One that a start-up file started has no terminal, and so has not read its interactive files.
if [[ $ENVHOP_LOGIN_MODE != login && ! -o interactive && ! -e $ENVHOP_LOGIN/restarted-zsh ]]; then
  : >|$ENVHOP_LOGIN/restarted-zsh
  if [[ -o login ]]; then set -- -l; else set --; fi
  exec $envhop_zsh "$@" -i -c '. "$ENVHOP_LOGIN/save.sh"'
fi
envhop_options=(${(f)"$(\builtin setopt)"})
\builtin unsetopt aliases

() {
  emulate -L zsh -o extendedglob
  local envhop_name envhop_text
  print -rl -- $envhop_zsh -f $ENVHOP_LOGIN/call.zsh >$ENVHOP_LOGIN/caller
  print -rl -- ${(k)functions:#(_*|comp*|prompt_*|zle-*)} >$ENVHOP_LOGIN/callable
  {
    typeset -p fpath
    for envhop_name in ${(k)parameters[(R)(scalar|integer|array|association)(|-unique)]}; do
      [[ $envhop_name == (envhop_*|ZSH_(VERSION|NAME|PATCHLEVEL|ARGZERO|EXECUTION_STRING)|signals) ]] ||
        typeset -p -- $envhop_name
    done
    # Completion declares a thousand functions that it has not loaded.
    for envhop_name in ${(k)functions}; do
      [[ $envhop_name == _* && $functions[$envhop_name] == 'builtin autoload -X'* ]] || typeset -f -- $envhop_name
    done
    for envhop_name in ${envhop_options:#(|no)(interactive|login|monitor|zle|shinstdin|rcs|globalrcs|errexit)}; do
      print -r -- setopt $envhop_name
    done
  } >$ENVHOP_LOGIN/definitions.zsh

  {
    for envhop_name in ${(k)parameters[(R)scalar]}; do
      case $envhop_name in
        _* | envhop_* | ZSH_* | ZLE_* | POWERLEVEL* | P9K_* | HIST* | PROMPT* | RPROMPT* | TMOUT | TIMEFMT | TMPPREFIX) ;;
        *[^A-Za-z0-9_]* | [0-9]*) ;;
        *) print -r -- "[ -n \"\${$envhop_name+set}\" ] || $envhop_name=${(Pqq)envhop_name}" ;;
      esac
    done
    for envhop_name in ${(M)${(k)aliases}:#[A-Za-z0-9_.][A-Za-z0-9_.+-]#}; do
      envhop_text=${aliases[$envhop_name]##((noglob|nocorrect) )#}
      # These would ask a question that nobody answers, and then do nothing.
      [[ $envhop_name == (cp|ln|mv|rm) && $envhop_text == *' -'*[iI]* ]] && continue
      print -r -- "alias $envhop_name=${(qq)envhop_text}"
    done
  } >$ENVHOP_LOGIN/own-definitions
}
