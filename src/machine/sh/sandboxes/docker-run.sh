# Creates a container whose files belong to this account.
#
# Arguments: those of `docker run`
# Output and status: Docker's own

# Under rootless Docker, the host's user is the container's root.
case $(docker info --format '{{.SecurityOptions}}' 2>/dev/null) in
  *rootless*) ids=0:0 ;;
  *) ids=$(id -u):$(id -g) ;;
esac
exec docker run --user "$ids" "$@"
