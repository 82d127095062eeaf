# Makes git ignore more files in a clone or a linked worktree, with no change to what is committed.
#
# Arguments: CLONE
# Input: patterns as in .gitignore, one on each line
# Output: none
clone=$1
. ./enter.sh

file=$(git rev-parse --git-path info/exclude)
mkdir -p "${file%/*}"
# The file may lack its last newline.
{ echo && cat; } >>"$file"
