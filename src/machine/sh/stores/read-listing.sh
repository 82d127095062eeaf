# Arguments: FILE
# Output: its content, or nothing if it cannot be read
file=$1

cat "$file" 2>/dev/null || :
