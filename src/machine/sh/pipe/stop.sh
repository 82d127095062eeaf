# Has the program ended.
#
# Arguments: FOLDER
# Output: none. Fails if the folder is gone.
folder=$1
[ -p "$folder/control" ] && echo stop 1<>"$folder/control"
