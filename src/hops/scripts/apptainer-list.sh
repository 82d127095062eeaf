# Lists this account's instances on this host.
#
# Arguments: [NAME]
# Output: a line `NAME|IMAGE|PID` for each
instances=$(apptainer instance list "$@") || exit
printf '%s\n' "$instances" | awk 'NR > 1 { print $1 "|" $NF "|" $2 }'
