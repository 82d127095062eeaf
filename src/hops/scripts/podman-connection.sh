# The client's default connection can be changed at any time. Source this file.
#
# bind_podman_connection  exports that connection if the client uses it, and prints it as `context NAME`

bind_podman_connection() {
  [ -z "${CONTAINER_HOST-}${CONTAINER_CONNECTION-}" ] || return 0
  connection=$(podman system connection list --format '{{.Default}} {{.Name}}' 2>/dev/null | sed -n 's/^true //p')
  # On Linux the client ignores that connection unless it is set to be remote, and naming one would make it so.
  if [ -n "$connection" ] && [ "$(podman info --format '{{.Host.ServiceIsRemote}}' 2>/dev/null)" = true ]; then
    export CONTAINER_CONNECTION="$connection"
    printf 'context %s\n' "$connection"
  fi
}
