# Runs Docker's client, and says which engine that reaches.
#
# Arguments: those of `docker`
# Output: perhaps a line `context NAME`, then the client's own
. ./docker-context.sh

bind_docker_context
exec docker "$@"
