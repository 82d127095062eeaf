# Fetches origin, and checks out a branch, which starts at SHA if the clone lacks it.
#
# Arguments: CLONE BRANCH SHA
# Output: none
clone=$1 branch=$2 sha=$3
. ./enter.sh

git fetch --quiet --no-tags origin
if git show-ref --quiet --verify "refs/heads/$branch"; then
  git checkout --quiet "$branch" --
else
  git checkout --quiet --no-track -b "$branch" "$sha"
fi
