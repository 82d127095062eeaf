# Runs a client that only holds a connection. Once that is up, a shell here stands in for the far one, and when that
# shell's input ends, so does the connection.
#
# Arguments: SOCKET PROGRAM [ARGUMENT]...
# Output: the client's, and then the shell's. Descriptor 0: the shell's requests.
envhop_socket=$1
shift

"$@" </dev/null &
envhop_client=$!
trap 'kill "$envhop_client" 2>/dev/null' EXIT
trap exit HUP INT TERM
until [ -S "$envhop_socket" ]; do
  kill -0 "$envhop_client" 2>/dev/null || exit
  sleep 0.05 2>/dev/null || sleep 1
done
sh
