# Removes this account's stale spools.
#
# Arguments: none
# Output: none
. ../lib/each-spool.sh
. ../lib/stale.sh

each_spool remove_if_stale
