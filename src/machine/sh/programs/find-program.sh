# Arguments: NAME
# Output: the program's path. Fails if it is not on PATH.
name=$1
command -v -- "$name"
