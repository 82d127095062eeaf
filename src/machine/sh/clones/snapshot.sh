# Makes a commit on top of HEAD with the files as they are now. The index and every branch stay as they were.
#
# Arguments: CLONE REF, where REF is made to name the commit, and may be empty
# Output: its sha, which is the same until HEAD or a file changes
clone=$1 ref=$2
. ./enter.sh

index=$(git rev-parse --git-path index)
copy=$index.envhop-$$
trap 'rm -f "$copy"' EXIT
# With its time, by which git knows the entries that it has to read again.
cp -p "$index" "$copy"
export GIT_INDEX_FILE="$copy"
# A file that cannot be read, or a repository inside with no commit, must not keep out the others.
git add --all --ignore-errors 2>/dev/null || :
tree=$(git write-tree)

export GIT_AUTHOR_NAME=envhop GIT_AUTHOR_EMAIL=envhop@localhost GIT_AUTHOR_DATE='1000000000 +0000'
export GIT_COMMITTER_NAME=envhop GIT_COMMITTER_EMAIL=envhop@localhost GIT_COMMITTER_DATE='1000000000 +0000'
commit=$(git commit-tree --no-gpg-sign -p HEAD -m 'Uncommitted files' "$tree")
[ -z "$ref" ] || git update-ref "$ref" "$commit"
echo "$commit"
