# Runs kubectl in one context, and says which that is.
#
# Arguments: CONTEXT ARGUMENT...; CONTEXT is empty for the current one
# Output: a line `context NAME`, unless kubectl runs in a pod with no settings; then its own
# Status and descriptors 0 and 2: its own.
context=$1
shift

[ -n "$context" ] || context=$(kubectl config current-context 2>/dev/null)
[ -z "$context" ] || printf 'context %s\n' "$context"
exec kubectl --context="$context" "$@"
