# A pre-push hook that lets a worker push only its current branch, and only forward.
#
# Arguments: PREFIX INTEGRATION TAG DELETION FORCE BRANCH, and then git's own
#   PREFIX       what a worker's branch starts with
#   INTEGRATION  the branch that it never pushes to
#   the rest     the message for each kind of refusal
# Descriptors: 0 has git's line for each ref.
# Output: the message, on stderr, with status 2
prefix=$1 integration=$2 on_tag=$3 on_deletion=$4 on_force=$5 on_branch=$6

deny() {
  printf '%s\n' "$1" >&2
  exit 2
}

# git writes zeros for a ref that does not exist.
exists() {
  case $1 in *[!0]*) return 0 ;; esac
  return 1
}

current=$(git symbolic-ref --quiet HEAD)
while read -r _ sent ref replaced; do
  case $ref in refs/tags/*) deny "$on_tag" ;; esac
  exists "$sent" || deny "$on_deletion"
  case $ref in
    "refs/heads/$integration") deny "$on_branch" ;;
    "refs/heads/$prefix"*) [ "$ref" = "$current" ] || deny "$on_branch" ;;
    *) deny "$on_branch" ;;
  esac
  if exists "$replaced"; then
    git merge-base --is-ancestor "$replaced" "$sent" 2>/dev/null || deny "$on_force"
  fi
done
