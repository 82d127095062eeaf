# What the scripts for a copy's repository share. Source this file.
export LC_ALL=C GIT_TERMINAL_PROMPT=0 GIT_NO_REPLACE_OBJECTS=1 GIT_NO_LAZY_FETCH=1
unset CDPATH GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_OBJECT_DIRECTORY GIT_NAMESPACE

# git, with no hook.
run_git() {
  git -c core.hooksPath=/dev/null -c core.fsmonitor= "$@"
}

# enter FOLDER. If its .git is damaged, git must not go on to a repository further out.
enter() {
  cd "$1" && export GIT_CEILING_DIRECTORIES="${1%/*}/"
}

# print_operation GIT_FOLDER: prints the name of a file that shows a merge, a rebase or the like in progress.
print_operation() {
  for sign in rebase-merge rebase-apply MERGE_HEAD CHERRY_PICK_HEAD REVERT_HEAD BISECT_LOG; do
    if [ -e "$1/$sign" ]; then
      printf '%s' "$sign"
      return
    fi
  done
}
