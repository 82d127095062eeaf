# Describes a pod and its cluster.
#
# Arguments: CONTEXT NAMESPACE POD CLUSTER-FORMAT POD-FORMAT
#   CONTEXT and NAMESPACE may be empty. Both formats are JSONPath, and the fourth field of the first is the context.
# Output: the cluster and then the pod, in those formats
context=$1 namespace=$2 pod=$3 cluster_format=$4 pod_format=$5

# The context is read once, in case another terminal switches it meanwhile.
cluster=$(kubectl config view --minify --raw --context="$context" -o jsonpath="$cluster_format" 2>/dev/null)
printf '%s\n' "$cluster"
exec kubectl get pod "$pod" --context="${context:-${cluster#*|*|*|}}" --namespace="$namespace" -o jsonpath="$pod_format"
