# Replaces a private file with one line.
#
# Arguments: FILE TEXT
# Output: none
file=$1 text=$2

umask 077
printf '%s\n' "$text" >"$file.$$" || exit
mv -f "$file.$$" "$file"
