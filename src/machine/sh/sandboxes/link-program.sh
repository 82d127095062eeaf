# Arguments: PROGRAM FOLDER, in which a link of its name will lead to it
# Output: none
program=$1 folder=$2

mkdir -p "$folder" || exit
link=$folder/${program##*/}
ln -s "$program" "$link.$$" && mv -f "$link.$$" "$link"
