# Starts the account's own shell.
#
# Arguments: FOLDER [FLAG]...
#   FOLDER  an absolute path to start in; empty to stay
#   FLAG    for that shell
# Output, status and descriptors 0, 1 and 2: the shell's own.
#
# The name is long, since one that the account exports would reach the shell with this script's value.
envhop_folder=$1
shift

[ -z "$envhop_folder" ] || cd "$envhop_folder" || exit
case ${SHELL-} in '' | */nologin | */false) SHELL= ;; esac
[ -x "$SHELL" ] || SHELL=$(command -v bash || command -v sh)
export SHELL
exec "$SHELL" "$@"
