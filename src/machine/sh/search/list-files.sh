# Source this file, with `unignored` set to names, one to a line, that count even if git ignores them.
#
# choose_lister FOLDER  sets `lister` to git, rg or find, or to find-all if that has to pass over a .gitignore
# list_files FOLDER     prints the paths below FOLDER, one to a line, with \001 for a newline in a name.
#                       Symbolic links may be among them.

newline='
'
empty_repository=

as_lines() {
  tr '\000\n' '\n\001'
}

# Sets `top` to the root of the repository around the current folder, or to nothing.
find_top() {
  top=$PWD
  case $top/ in */.git/*) top= ;; esac
  while [ -n "$top" ] && [ ! -e "$top/.git" ]; do top=${top%/*}; done
}

# git walks folders on behalf of an empty repository. It then goes by ignore rules alone, as ripgrep does. It also
# accepts a checkout of another owner, and runs nothing that the checkout's own configuration names.
make_empty_repository() {
  empty_repository=$(mktemp -d "${TMPDIR:-/tmp}/envhop-search-XXXXXX") || return
  mkdir "$empty_repository/objects" "$empty_repository/refs" "$empty_repository/info" || return
  echo 'ref: refs/heads/main' >"$empty_repository/HEAD" || return
  git_in "$empty_repository" rev-parse --git-dir >/dev/null
}

git_in() (
  export GIT_DIR="$empty_repository" GIT_INDEX_FILE="$empty_repository/index" GIT_WORK_TREE="$1"
  shift
  exec git -c core.fsmonitor= "$@"
)

# shellcheck disable=SC2034 # `lister` is also for the caller.
choose_lister() {
  if command -v git >/dev/null && make_empty_repository; then
    lister=git
  elif command -v rg >/dev/null; then
    lister=rg
  elif (cd -P "$1" && find_top && [ -n "$top" ] && [ -s "$top/.gitignore" ]); then
    lister=find-all
  else
    lister='find'
  fi
}

list_files() {
  case $lister in
    git) list_with_git "$1" 1 ;;
    rg) list_with_rg "$1" | as_lines ;;
    *) find -H "$1" -name .git ! -path "$1" -prune -o -type f -print0 | as_lines ;;
  esac
}

list_with_rg() (
  set -- "$1" --files --null --hidden --no-config --no-ignore-dot
  IFS=$newline
  for name in ${unignored?}; do set -- "$@" --glob "$name"; done
  exec rg "$@" --glob '!.git'
)

# list_with_git FOLDER DEPTH. git names a repository inside another with a slash behind it, and does not enter it.
list_with_git() (
  inner=$empty_repository/inner-$2
  prefix=$(printf '%s/' "${1%/}" | tr '\n' '\001' | sed 's/[\\&|]/\\&/g')
  list_checkout "$1" | as_lines | sed -e "s|^|$prefix|" -e "/\/\$/w $inner" -e '/\/$/d'
  while IFS= read -r line; do
    list_with_git "$(printf %s "$line" | tr '\001' '\n')" $(($2 + 1))
  done <"$inner"
)

list_checkout() (
  cd -P "$1" || exit
  find_top
  [ -z "$top" ] || cat "$top/.git/info/exclude" >"$empty_repository/info/exclude"
  # Whoever names an ignored folder wants all of it.
  if [ -z "$top" ] || { [ "$top" != "$PWD" ] && git_in "$top" check-ignore --quiet "$PWD"; }; then
    git_in "$PWD" ls-files -z --others
    exit
  fi
  set --
  IFS=$newline
  for name in ${unignored?}; do set -- "$@" "--exclude=!$name"; done
  git_in "$top" ls-files -z --others --exclude-standard "$@"
)
