# Says which container a name means now.
#
# Arguments: NAME
# Output: perhaps a line `context NAME`, then `ID /NAME`
name=$1
. ./docker-context.sh

bind_docker_context
exec docker container inspect --format '{{.Id}} {{.Name}}' -- "$name"
