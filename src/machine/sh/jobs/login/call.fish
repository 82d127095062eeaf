# Runs one of the account's functions for call.sh.
#
# Arguments: FUNCTION [ARGUMENT]...
# Output, status and descriptors 0, 1 and 2: the function's own. Descriptor 9 is report-call.sh's output.
source $ENVHOP_LOGIN/definitions.fish 2>/dev/null
$argv 9>&-
set -l envhop_status $status
$ENVHOP_LOGIN_SH $ENVHOP_LOGIN/report-call.sh >&9
exit $envhop_status
