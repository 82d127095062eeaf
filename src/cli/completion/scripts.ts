// Each script hands the words so far to `envhop completion --words`, and offers files where that ends with code 3.

export const WANTS_FILES = 3;

// bash breaks words at ":" and "@", so the line is read again, and each offer loses what bash takes for earlier words.
const BASH = `_envhop() {
  local line=\${COMP_LINE:0:COMP_POINT} words offers offer
  read -ra words <<<"$line"
  [[ $line != *' ' ]] || words+=('')
  local word=\${words[\${#words[@]} - 1]//[\\'\\"]/}
  offers=$(envhop completion --words -- "\${words[@]:1}" 2>/dev/null)
  [ $? = ${WANTS_FILES} ] || compopt +o default 2>/dev/null
  COMPREPLY=()
  while IFS= read -r offer; do
    [ -z "$offer" ] || COMPREPLY+=("\${offer:\${#word} - \${#2}}")
    [[ $offer != *: ]] || compopt -o nospace 2>/dev/null
  done <<<"$offers"
}
complete -o default -F _envhop envhop`;

const ZSH = `#compdef envhop
_envhop() {
  local output code
  output=$(envhop completion --words -- "\${(@Q)words[2,CURRENT-1]}" "\${(Q)PREFIX}" 2>/dev/null)
  code=$?
  local -a offers=(\${(f)output})
  compadd -S '' -- \${(M)offers:#*:}
  compadd -- \${offers:#*:}
  (( code != ${WANTS_FILES} )) || _files
}
if [[ $funcstack[1] == _envhop ]]; then _envhop "$@"; else compdef _envhop envhop; fi`;

const FISH = `function __envhop_complete
    set -l word (commandline -ct)
    envhop completion --words -- (commandline -opc)[2..] "$word" 2>/dev/null
    test $status = ${WANTS_FILES}; and __fish_complete_path "$word"
end
complete -c envhop -f -a '(__envhop_complete)'`;

export const SCRIPTS = new Map([
  ['bash', BASH],
  ['zsh', ZSH],
  ['fish', FISH],
]);
