# Starts the account's own shell.
#
# Arguments: flags for that shell
# Output, status and descriptors 0, 1 and 2: the shell's own.

case ${SHELL-} in '' | */nologin | */false) SHELL= ;; esac
[ -x "$SHELL" ] || SHELL=$(command -v bash || command -v sh)
export SHELL; exec "$SHELL" "$@"
