# Source this file.
#
# list_exported   prints the names of the exported variables, but for those that describe one shell or terminal
# quote TEXT      sets `envhop_quoted` to a word that a shell reads back as that text
# read_variable NAME  sets `envhop_value`, or fails if the variable is unset

list_exported() (
  IFS='
'
  set -f
  for envhop_line in $(export -p); do
    case $envhop_line in export\ *=* | declare\ *=* | typeset\ *=*) ;; *) continue ;; esac
    envhop_name=${envhop_line%%=*}
    envhop_name=${envhop_name##* }
    case $envhop_name in
      '' | [0-9]* | *[!A-Za-z0-9_]*) ;;
      _ | PWD | OLDPWD | SHLVL | SHELLOPTS | BASHOPTS | ENVHOP_JOB | ENVHOP_LOGIN*) ;;
      *) printf '%s ' "$envhop_name" ;;
    esac
  done
)

quote() {
  envhop_rest=$1 envhop_quoted=''
  while :; do
    case $envhop_rest in *\'*) ;; *) break ;; esac
    envhop_quoted=$envhop_quoted${envhop_rest%%\'*}\'\\\'\'
    envhop_rest=${envhop_rest#*\'}
  done
  envhop_quoted=\'$envhop_quoted$envhop_rest\'
}

# shellcheck disable=SC2034 # `envhop_value` is for the caller.
read_variable() {
  envhop_value=''
  eval "[ -n \"\${$1+set}\" ] && envhop_value=\$$1"
}
