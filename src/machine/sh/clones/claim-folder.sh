# Makes an empty folder for a clone.
#
# Arguments: WANTED USUAL
#   WANTED  the folder that the user named, or empty
#   USUAL   the one to take then: below the home, or below the current folder where the home cannot be written
# Output: the folder's path
# Status: 3 if there is no git, and 4 if the folder is not empty
wanted=$1 usual=$2
. ../account/can-write.sh

command -v git >/dev/null || exit 3
case $wanted in
  '') if can_write_in "$HOME"; then folder=$HOME/$usual; else folder=./$usual; fi ;;
  \~/*) folder=$HOME${wanted#?} ;;
  /*) folder=$wanted ;;
  *) folder=./$wanted ;;
esac
printf %s "$folder"
mkdir -p "$folder" || exit
[ -z "$(ls -A "$folder")" ] || exit 4
