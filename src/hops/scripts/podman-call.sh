# Runs Podman's client, and says which engine that reaches.
#
# Arguments: those of `podman`
# Output: perhaps a line `context NAME`, then the client's own
. ./podman-connection.sh

bind_podman_connection
exec podman "$@"
