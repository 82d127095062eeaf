# Arguments: BASE PATH, as for send.sh
# Output: the kilobytes that the folder takes, and a tab.
base=$1 place=$2
. ./locate.sh

cd "$place" && du -sk .
