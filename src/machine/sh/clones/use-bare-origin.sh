# Makes a bare repository, and points a clone's origin at it.
#
# Arguments: CLONE REPOSITORY
# Output: none
clone=$1 repository=$2
. ./enter.sh

git init --quiet --bare "$repository"
git -C "$repository" config receive.shallowUpdate true
git config remote.origin.url "$repository"
