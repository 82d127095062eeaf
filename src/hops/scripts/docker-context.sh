# `docker context use` in another terminal would send later streams to another engine. Source this file.
#
# bind_docker_context  exports the context that is current now, and prints it as `context NAME`.
#                      It does neither if a variable already chooses the engine.

bind_docker_context() {
  [ -z "${DOCKER_HOST-}${DOCKER_CONTEXT-}" ] || return 0
  DOCKER_CONTEXT=default
  # Most accounts have never chosen one, and need not wait for the client to say so.
  if grep -qs currentContext "${DOCKER_CONFIG:-$HOME/.docker}/config.json"; then
    DOCKER_CONTEXT=$(docker context inspect --format '{{.Name}}' 2>/dev/null) || return 0
  fi
  export DOCKER_CONTEXT
  printf 'context %s\n' "$DOCKER_CONTEXT"
}
