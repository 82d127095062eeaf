# Tells git which tracked files are missing from a copy on purpose, so that it does not take them for deletions.
#
# Arguments: FOLDER
# Descriptor 0: their paths, each ended by a NUL
# Output: none
folder=$1
. ./tools.sh

enter "$folder" || exit
run_git ls-files -t | sed -n 's/^S //p' | run_git update-index --no-skip-worktree --stdin &&
  run_git update-index --skip-worktree -z --stdin || exit
# From a partial clone their contents did not come either. Once the index has their folders' trees, a commit needs none.
run_git write-tree --missing-ok >/dev/null 2>&1 || :
