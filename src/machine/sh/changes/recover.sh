# Finishes or undoes each change whose process was killed.
#
# Arguments: none
# Output: reports, each ended by a NUL: "checksum COMMAND", and then those of recovery.sh.
. ./recovery.sh

report checksum "$checksum"
each_abandoned recover_journal
