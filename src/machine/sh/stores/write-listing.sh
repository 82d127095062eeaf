# Replaces a private file.
#
# Arguments: FILE
# Descriptors: 0 has the content.
# Output: none
file=$1

umask 077
trap 'rm -f "$file.$$"' EXIT
cat >"$file.$$" && mv -f "$file.$$" "$file"
