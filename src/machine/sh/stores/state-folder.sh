# Arguments: none
# Output: the folder in which an envhop that ran here would keep its state
case ${XDG_STATE_HOME-} in
  /*) base=$XDG_STATE_HOME ;;
  *) base=$HOME/.local/state ;;
esac
printf %s "${ENVHOP_HOME:-$base/envhop}"
