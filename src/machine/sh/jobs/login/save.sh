# The account's shell sources this after its start-up files, unless it is fish. It never returns.
#
# Arguments: none. capture.sh exports ENVHOP_LOGIN and its kin.
# Output: files in that folder

# A shell that a start-up file ran without `exec` has been here first.
[ ! -e "$ENVHOP_LOGIN/saved" ] || exec "$ENVHOP_LOGIN_SH" -c :
# shellcheck source=/dev/null
if [ -n "$BASH_VERSION" ]; then
  . "$ENVHOP_LOGIN/save.bash"
elif [ -n "$ZSH_VERSION" ] && [ "$(emulate)" = zsh ]; then
  . "$ENVHOP_LOGIN/save.zsh"
fi
exec "$ENVHOP_LOGIN_SH" "$ENVHOP_LOGIN/save-variables.sh"
