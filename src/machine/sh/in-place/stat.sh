# Arguments: PATH [-L], where -L follows a symbolic link
# Output: one record, as tools.sh describes
name=$1
shift
. ./tools.sh

stat "$@" "$stat_flag" "$stat_format" -- "$name"
