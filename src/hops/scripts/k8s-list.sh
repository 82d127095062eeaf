# Lists the running pods. One that keeps crashing counts as running.
#
# Arguments: FORMAT, in JSONPath
# Output: the pods in that format
format=$1

# kubectl with no settings at all would try a server on localhost.
kubectl config current-context >/dev/null 2>&1 || [ -n "${KUBERNETES_SERVICE_HOST-}" ] || exit 0
exec kubectl get pods --request-timeout=6s --field-selector=status.phase=Running -o jsonpath="$format"
