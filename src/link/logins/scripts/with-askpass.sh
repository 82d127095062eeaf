# Runs ssh so that it puts its questions to a program.
#
# Arguments: ASKPASS NONCE QUESTIONS PROGRAM [ARGUMENT]...; askpass.sh explains NONCE and QUESTIONS
# Output, status and descriptors 0, 1 and 2: the program's own.
export SSH_ASKPASS="$1" ENVHOP_NONCE="$2" ENVHOP_QUESTIONS="$3"
shift 3

# Before OpenSSH 8.4, that program is run only where there seems to be a display.
export SSH_ASKPASS_REQUIRE=force DISPLAY="${DISPLAY:-none}"
exec "$@"
