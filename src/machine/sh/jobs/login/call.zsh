# Runs one of the account's functions for call.sh.
#
# Arguments: FUNCTION [ARGUMENT]...
# Output, status and descriptors 0, 1 and 2: the function's own. Descriptor 9 is report-call.sh's output.
# The functions were saved with their aliases expanded.
unsetopt aliases
source $ENVHOP_LOGIN/definitions.zsh 2>/dev/null
"$@" 9>&-
envhop_status=$?
"$ENVHOP_LOGIN_SH" "$ENVHOP_LOGIN/report-call.sh" >&9
exit $envhop_status
