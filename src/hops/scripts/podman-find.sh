# Says which container a name means now.
#
# Arguments: NAME
# Output: perhaps a line `context NAME`, then `ID NAME`
name=$1
. ./podman-connection.sh

bind_podman_connection
exec podman container inspect --format '{{.Id}} {{.Name}}' -- "$name"
