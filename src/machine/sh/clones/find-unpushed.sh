# Arguments: CLONE
# Output: the line "commits" if it has any that are not pushed, and the line "stash" if it has one
clone=$1
. ./enter.sh

commit=$(git rev-list --max-count=1 --branches HEAD --not --remotes)
[ -z "$commit" ] || echo commits
stashes=$(git stash list)
[ -z "$stashes" ] || echo stash
