# Arguments and output: none
# Fails if a login file has started another shell in the place of the `sh` that was asked for.
[ "${0##*/}" = sh ]
