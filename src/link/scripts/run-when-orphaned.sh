# Runs a program when envhop dies, even of SIGKILL.
#
# Arguments: PROGRAM [ARGUMENT]...
# Descriptors: 0 is a pipe from envhop. A line on it ends the watch, and its end without one runs the program.
# Output: the program's
read -r _ || exec "$@"
