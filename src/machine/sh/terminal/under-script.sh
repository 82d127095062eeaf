# Runs a command on a terminal that `script` makes.
#
# Arguments: FLAVOUR ROWS COLUMNS COMMAND, where FLAVOUR is "util-linux" or "bsd", and COMMAND is quoted words
# Output, status and descriptor 0: the terminal's
envhop_flavour=$1 envhop_rows=$2 envhop_columns=$3 envhop_command=$4

# Raw from the start, so that keys typed before a client is ready are neither echoed twice nor taken as signals.
envhop_command="stty raw -echo rows $envhop_rows cols $envhop_columns; exec $envhop_command"
if [ "$envhop_flavour" = util-linux ]; then
  SHELL=/bin/sh exec script -qefc "$envhop_command" /dev/null
fi
# BSD's refuses a named pipe as stdin.
# shellcheck disable=SC2016 # For bash.
exec bash -c 'exec script -q /dev/null sh -c "$0" < <(cat)' "$envhop_command"
