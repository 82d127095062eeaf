# Moves HEAD and the index of a repository that envhop made, and touches no file of the copy. Commits that were made
# there and would be left behind get a branch first.
#
# Arguments: FOLDER ID REF COMMIT FORWARD SHARED SHALLOW PACK
#   ID       as given to create.sh
#   REF      the branch, as refs/heads/NAME, or HEAD
#   COMMIT   empty for a branch that has none yet
#   FORWARD  "forward" if a branch that is already past COMMIT stays where it is
#   SHARED   commits that the other side has been at, which need no keeping; spaces between
#   SHALLOW  commits in the pack whose parents are left out; spaces between
#   PACK     "pack" if descriptor 0 holds one
# Output: a line `kept COMMIT REF` for each new branch; then "moved", "ahead", or "busy" with the operation in progress
folder=$1 id=$2 ref=$3 commit=$4 forward=$5 shared=$6 shallow=$7 pack=$8
. ./tools.sh

enter "$folder" || exit
if [ "$(cat .git/envhop)" != "$id" ]; then
  echo 'its repository was replaced meanwhile' >&2
  exit 1
fi

# These come first: a commit with no parents and no line here would damage the repository, while a spare line does not.
for edge in $shallow; do
  git cat-file -e "$edge" 2>/dev/null || grep -q "$edge" .git/shallow 2>/dev/null || echo "$edge" >>.git/shallow || exit
done
[ -z "$pack" ] || run_git index-pack --stdin >/dev/null || exit

operation=$(print_operation .git)
if [ -n "$operation" ]; then
  echo "busy $operation"
  exit 0
fi

trap '' HUP INT PIPE TERM
is_ancestor() {
  [ -z "$1" ] || { [ -n "$2" ] && git merge-base --is-ancestor "$1" "$2"; }
}
current=$(git symbolic-ref --quiet HEAD) || current=HEAD
head=$(git rev-parse --quiet --verify HEAD)
tip=$(git rev-parse --quiet --verify "$ref")
[ "$ref" != HEAD ] || [ "$current" = HEAD ] || tip=
if [ -n "$tip" ] && [ "$tip" != "$commit" ] && is_ancestor "$commit" "$tip"; then
  if [ -z "$commit" ] || { [ -n "$forward" ] && [ "$current" = "$ref" ]; }; then
    echo ahead
    exit 0
  fi
fi

# keep COMMIT NAME
keep() {
  case " $shared " in *" $1 "*) return ;; esac
  if is_ancestor "$1" "$commit"; then return; fi
  short=$(echo "$1" | cut -c 1-8)
  for kept in "refs/heads/envhop/${2#envhop/}-$short" "refs/heads/envhop-$1"; do
    if [ "$(git rev-parse --quiet --verify "$kept")" = "$1" ] || run_git update-ref "$kept" "$1" '' 2>/dev/null; then
      echo "kept $1 $kept"
      return
    fi
  done
  echo 'cannot make a branch for the commits that were made there' >&2
  exit 1
}
[ "$current" != HEAD ] || keep "$head" detached
[ "$ref" = HEAD ] || keep "$tip" "${ref#refs/heads/}"

# move_index FROM TO, for the paths that differ between these alone, so that what is staged stays staged.
move_index() {
  empty=$(git hash-object -t tree /dev/null) &&
    changes=$(git diff-tree -r --no-renames --ignore-submodules=none "${1:-$empty}" "${2:-$empty}") || return
  # In mksh printf is a program, whose arguments have a limit.
  [ -z "$changes" ] || sed 's/^:[^ ]* \([^ ]*\) [^ ]* \([^ ]*\) ./\1 \2/' <<END | run_git update-index --index-info
$changes
END
}
move_refs() {
  if [ "$ref" = HEAD ]; then
    run_git update-ref --no-deref -m 'envhop push' HEAD "$commit" "$head"
  else
    { [ -z "$commit" ] || run_git update-ref -m 'envhop push' "$ref" "$commit" "$tip"; } &&
      { [ "$current" = "$ref" ] || run_git symbolic-ref -m 'envhop push' HEAD "$ref"; }
  fi
}
if [ -z "$head" ] && [ -n "$commit" ] && [ ! -e .git/index ]; then
  run_git read-tree "$commit" || exit
else
  move_index "$head" "$commit" || exit
fi
if ! move_refs; then
  move_index "$commit" "$(git rev-parse --quiet --verify HEAD)"
  exit 1
fi
run_git update-index -q --refresh >/dev/null 2>&1
echo moved
