# Arguments: FILE TEXT
# Output: none. The file appears whole, since another run may be reading it.
file=$1 text=$2

printf %s "$text" >"$file.$$" && mv -f "$file.$$" "$file"
