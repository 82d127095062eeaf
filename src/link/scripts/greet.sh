# The first thing that a new shell runs. What it printed before this is noise from login files.
#
# Arguments: the two halves of a random word. They travel apart, in case something echoes the request.
# Output: the word and a NUL on stderr; the word and this shell's process id on stdout
envhop_first=$1 envhop_second=$2

# A login file may have put zsh in sh's place.
[ -z "${ZSH_VERSION-}" ] || emulate sh
printf '%s%s\000' "$envhop_first" "$envhop_second" >&2
printf '%s%s%s\n' "$envhop_first" "$envhop_second" "$$"
