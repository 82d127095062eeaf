# Arguments: SOCKET
# Output: none. Fails unless a socket is there.
socket=$1
[ -S "$socket" ]
