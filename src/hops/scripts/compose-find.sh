# Lists the containers of a Compose service.
#
# Arguments: PROJECT SERVICE PROGRAM [ARGUMENT]...
#   PROJECT  empty for that of the working folder
#   PROGRAM  a `docker ps` to which filters can be added
# Output: perhaps a line `context NAME`, then what that program prints
project=$1 service=$2
shift 2
. ./docker-context.sh

bind_docker_context
if [ -n "$project" ]; then
  exec "$@" --filter "label=com.docker.compose.project=$project" --filter "label=com.docker.compose.service=$service"
fi

# Only Compose knows which project a folder means. Its first version is a program of its own.
docker ps --quiet --latest >/dev/null || exit
if docker compose version >/dev/null 2>&1; then
  ids=$(docker compose ps --all --quiet "$service") || exit
else
  ids=$(docker-compose ps --all --quiet "$service") || exit
fi
[ -n "$ids" ] || exit 0
for id in $ids; do set -- "$@" --filter "id=$id"; done
exec "$@"
