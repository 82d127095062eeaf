# Arguments: NAME FOLDER
# Output: none. Fails unless the program is on PATH or in FOLDER.
name=$1 folder=$2

PATH=$PATH:$folder
command -v "$name" >/dev/null
