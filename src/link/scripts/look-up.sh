# Runs a hop's look-up. Its end is marked, since a helper that the client leaves behind may hold the output open.
#
# Arguments: those of call-client.sh
# Output: the program's, and a NUL if it succeeds
(
  . ./call-client.sh
) </dev/null && printf '\000'
