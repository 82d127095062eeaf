# Packs a commit and its history, apart from what the other side has.
#
# Arguments: FOLDER COMMIT
# Descriptor 0: commits that the other side has, a line each. Those that are unknown here are passed over.
# Output: the pack
folder=$1 commit=$2
. ./tools.sh

enter "$folder" || exit
{
  echo "$commit"
  git cat-file --batch-check 2>/dev/null | sed -n 's/^\([0-9a-f]*\) commit .*/^\1/p'
} | run_git pack-objects --quiet --revs --delta-base-offset --stdout
