# Says which container a name means now.
#
# Arguments: NAME
# Output: a line `context NAME` if the client uses its default connection, which can be changed at any time; then `ID NAME`
name=$1

if [ -z "${CONTAINER_HOST-}${CONTAINER_CONNECTION-}" ]; then
  connection=$(podman system connection list --format '{{.Default}} {{.Name}}' 2>/dev/null | sed -n 's/^true //p')
  # On Linux the client ignores that connection unless it is set to be remote, and naming one would make it so.
  if [ -n "$connection" ] && [ "$(podman info --format '{{.Host.ServiceIsRemote}}' 2>/dev/null)" = true ]; then
    export CONTAINER_CONNECTION="$connection"
    printf 'context %s\n' "$connection"
  fi
fi
exec podman container inspect --format '{{.Id}} {{.Name}}' -- "$name"
