# Takes over the reading of one connection from relay.sh.
#
# Arguments: FILES, the path with which the names of that connection's files start
# Output: all that the server sends from the moment at which the relay says `moved`
# Descriptors: 3 only keeps the opening of 4 from waiting; 4 is what the server sends; 5 is the relay's word to start.
files=$1

[ -p "$files.out" ] || exit
# shellcheck disable=SC2094 # It is a FIFO.
exec 3<>"$files.out" 4<"$files.out" 3>&- 5<>"$files.moved"
echo move 1<>"$files.window"
read -r _ <&5
exec cat <&4
