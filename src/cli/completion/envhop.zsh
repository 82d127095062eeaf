#compdef envhop
# Completion for envhop in zsh. envhop prints what the word may become, and exits with 3 where a file fits too.
_envhop() {
  local output code
  output=$(envhop completion --words -- "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)
  code=$?
  local -a offers=(${(f)output})
  compadd -S '' -- ${(M)offers:#*[:/]}
  compadd -- ${offers:#*[:/]}
  (( code != 3 )) || _files
}
if [[ $funcstack[1] == _envhop ]]; then _envhop "$@"; else compdef _envhop envhop; fi
