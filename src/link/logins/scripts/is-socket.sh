# Arguments: PATH
# Output: none. Fails unless a socket is there.
path=$1
[ -S "$path" ]
